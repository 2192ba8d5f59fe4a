#include "render/top/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>
#include <cstring>

#include "render/labels.h"
#include "render/memory/growth_text.h"
#include "render/notes/cut_notes.h"
#include "render/notes/ending.h"
#include "render/notes/notes.h"
#include "util/terminal/columns.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::TopModel;

constexpr size_t kWidthForDetails = 110;
constexpr size_t kWidthForAllFigures = 70;
constexpr size_t kMostStacks = 50;

std::string bytes_or_dash(uint64_t bytes) { return bytes == 0 ? "-" : format_bytes(bytes); }

std::string rate_label(double bytes_per_s) {
    const uint64_t bytes = analysis::rounded(std::abs(bytes_per_s));
    return bytes == 0 ? "-" : format_bytes(bytes) + "/s";
}

std::string growth_label(double bytes_per_s) {
    const std::string rate = rate_label(bytes_per_s);
    return rate == "-" ? rate : (bytes_per_s < 0 ? "-" : "+") + rate;
}

/// "Cache.put" from "com.example.Cache.put" with `parts` 2.
std::string last_parts(const std::string& name, size_t parts) {
    size_t start = name.size();
    while (parts-- > 0) {
        if (start == 0 || (start = name.rfind('.', start - 1)) == std::string::npos) return name;
    }
    return name.substr(start + 1);
}

std::string jvm_line(const analysis::History& history) {
    const events::Start& start = history.start;
    return fmt::format("{} {}, JDK {}, {}, traced for {}", start.pid, start.main.substr(start.main.rfind('/') + 1),
                       start.java_version.substr(0, start.java_version.find_first_of("+-")),
                       word_for(start.collector, kCollectors), time_label(history.duration_ns));
}

std::string heap_line(const analysis::History& history) {
    return fmt::format("Heap  {} used, {} committed, {} max; RSS {}",
                       bytes_or_dash(history.last_gauges.heap_used_bytes),
                       bytes_or_dash(history.last_gauges.heap_committed_bytes),
                       bytes_or_dash(history.start.heap_max_bytes), bytes_or_dash(history.last_gauges.rss_bytes));
}

std::string live_line(const TopModel& model, const analysis::Report& live) {
    double bytes_per_s = 0;
    for (const TopTable::Site& site : model.sites()) bytes_per_s += site.allocated_bytes_per_s;
    const std::string rate = format_bytes(analysis::rounded(bytes_per_s));
    if (missing_evidence(live)) return fmt::format("Live  unknown; allocating {}/s", rate);
    return fmt::format("Live  {}{} born since {}{}; allocating {}/s", format_bytes(live.total.bytes.estimate),
                       live.history.is_off_heap ? " off the heap" : "",
                       live.history.start.segment_ns == 0 ? "top began" : "the daemon attached",
                       live.unchecked.samples == 0
                           ? ""
                           : ", of which " + format_bytes(live.unchecked.bytes.estimate) + " may be garbage",
                       rate);
}

std::string gc_line(const TopModel& model) {
    const auto& last = model.last_collection();
    if (!last) return "GC    none seen";
    const TopModel::Activity activity = model.activity();
    const double paused =
        static_cast<double>(activity.pause_ns) / static_cast<double>(std::max<uint64_t>(activity.window_ns, 1));
    return fmt::format("GC    {} in {}, {:.1f}% paused; last: {}, {}, {}", activity.collections,
                       time_label(activity.window_ns), 100 * paused, word_for(last->kind, kCollectionKinds),
                       time_label(last->pause_ns), cause_label(*last, model.profile().names()));
}

std::string caveat_for(const analysis::Report& live) {
    const analysis::History& history = live.history;
    if (const EndingText ending = describe_ending(live); history.end && !ending.is_routine) return ending.text;
    if (history.out_of_memory_errors != 0) {
        return fmt::format("OutOfMemoryError ({}) was thrown at {}.",
                           live.names.texts[history.first_out_of_memory.reason],
                           time_label(history.first_out_of_memory.time_ns));
    }
    if (const analysis::OutsideGrowth growth(live.profile); !growth.findings.empty())
        return outside_title(growth.findings.front()) + ".";
    if (history.start.liveness == events::Liveness::kOffByRequest) return "Allocations only, because of --no-live.";
    if (history.start.liveness != events::Liveness::kTracked) {
        return "Allocations only: without ZGC's tables, following objects (--live) keeps garbage alive.";
    }
    if (missing_evidence(live)) return "Nothing counts as live until a collection has examined it.";
    const uint64_t lost_bytes = history.quality.lost_bytes + history.quality.lost_live_bytes;
    return lost_bytes == 0 ? ""
                           : fmt::format("Samples for {} were lost, so figures may be low.", format_bytes(lost_bytes));
}

}  // namespace

TopTable::TopTable(const TopModel& model, const TopChoice& choice) : model_(model), order_(choice.order) {
    const analysis::Report live(model.profile(), analysis::View::kLive, analysis::Measure::kBytes);
    if (live.history.is_off_heap) {
        overview_ = {printable(jvm_line(live.history)), live_line(model, live)};
    } else {
        overview_ = {printable(jvm_line(live.history)), heap_line(live.history), live_line(model, live),
                     printable(gc_line(model))};
    }
    if (const std::string line = outside_line(live.history.last_gauges); !line.empty())
        overview_.push_back("Other memory: " + line);
    caveat_ = printable(caveat_for(live));
    if (const std::string cut = cut_line(live.history.cuts); !cut.empty())
        caveat_ += (caveat_.empty() ? "" : " ") + cut;
    sites_ = model.sites();
    if (!choice.filter.empty()) {
        std::erase_if(sites_, [&](const Site& site) {
            return strcasestr(label(site.key).c_str(), choice.filter.c_str()) == nullptr;
        });
    }
    std::ranges::stable_sort(sites_, std::greater(), [this](const Site& site) {
        const auto live_bytes = static_cast<double>(site.live.bytes.estimate);
        const std::array figures{live_bytes, site.growth_bytes_per_s, site.allocated_bytes_per_s};
        return std::tuple(figures[static_cast<size_t>(order_)], live_bytes, site.allocated_bytes_per_s);
    });
}

std::string TopTable::figures(const std::array<std::string, 4>& cells, size_t width) const {
    const auto& [live, spread, growth, allocated] = cells;
    const std::array columns{fmt::format("{:>9}", live), fmt::format("{:>12}", growth),
                             fmt::format("{:>11}", allocated)};
    if (width < kWidthForAllFigures) return columns[static_cast<size_t>(order_)] + " ";
    return fmt::format("{}{} {} {}  ", columns[0], width < kWidthForDetails ? "" : " " + padded(spread, 10), columns[1],
                       columns[2]);
}

std::string TopTable::heading(size_t width) const {
    const auto title = [this](const std::string& word, TopOrder order) { return order == order_ ? "*" + word : word; };
    return figures({title("LIVE", TopOrder::kLive), "95%", title("GROWTH", TopOrder::kGrowth),
                    title("ALLOC", TopOrder::kAlloc)},
                   width) +
           boost::to_upper_copy(std::string(model_.by().heading));
}

std::string TopTable::row(const Site& site, size_t width) const {
    const std::string start =
        figures({bytes_or_dash(site.live.bytes.estimate), site.live.samples == 0 ? "" : error_bar(site.live.bytes),
                 growth_label(site.growth_bytes_per_s), rate_label(site.allocated_bytes_per_s)},
                width);
    const size_t room = width - std::min(width, columns_of(start));
    const std::string whole = label(site.key);
    return start + (width >= kWidthForDetails && columns_of(whole) <= room ? whole : brief_label(site.key, room));
}

std::string TopTable::label(analysis::RowKey site) const {
    return printable(row_label(site, model_.by(), model_.profile().names()));
}

std::string TopTable::brief_label(analysis::RowKey site, size_t width) const {
    if (model_.by() != analysis::By::kSite) return shortened(label(site), width);
    const analysis::Names& names = model_.profile().names();
    const uint32_t line = names.frames[site.place].line;
    const std::string place =
        printable(last_parts(method_label(site.place, names), 2)) + (line == 0 ? "" : fmt::format(":{}", line));
    const size_t type_width = std::max(width / 3, width - std::min(width, columns_of(place) + 1));
    const std::string type = shortened(printable(last_parts(class_label(site.type, names), 1)), type_width);
    return shortened(place, width - std::min(width, columns_of(type) + 1)) + " " + type;
}

std::vector<std::string> TopTable::stack_lines(analysis::RowKey site, size_t width) const {
    constexpr std::string_view kAt = "  at ";
    std::vector<TopModel::Path> paths = model_.paths_to(site);
    std::ranges::stable_sort(paths, std::greater(), [this](const TopModel::Path& path) {
        return std::pair(order_ == TopOrder::kAlloc ? 0 : path.live_bytes, path.allocated_bytes);
    });
    const analysis::Names& names = model_.profile().names();
    std::vector<std::string> lines;
    for (size_t index = 0; index < std::min(paths.size(), kMostStacks); ++index) {
        lines.push_back(fmt::format("Stack {} of {}: {} live, {} allocated", index + 1, paths.size(),
                                    format_bytes(paths[index].live_bytes), format_bytes(paths[index].allocated_bytes)));
        for (events::StackId stack = paths[index].stack; stack != 0; stack = names.stacks[stack].caller) {
            const std::string frame = printable(frame_label(names.stacks[stack].frame, names));
            lines.push_back(std::string(kAt) + shortened(frame, width - std::min(width, kAt.size())));
        }
    }
    if (paths.size() > kMostStacks)
        lines.push_back(fmt::format("Save a recording to see {}.", plural(paths.size() - kMostStacks, "more stack")));
    return lines;
}

std::string TopTable::plain(size_t top) const {
    std::vector<std::string> lines = overview_;
    if (!caveat_.empty()) lines.push_back(caveat_);
    lines.push_back(heading(kAnyWidth));
    for (size_t index = 0; index < std::min(top, sites_.size()); ++index)
        lines.push_back(row(sites_[index], kAnyWidth));
    return join(lines, "\n") + "\n\n";
}

}  // namespace heapsnoop::render
