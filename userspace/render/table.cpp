#include "render/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "render/labels.h"
#include "render/words.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::By;
using analysis::Report;

constexpr size_t kLabelColumns = 11;
constexpr size_t kTextColumns = 100 - kLabelColumns;
constexpr size_t kShownFrames = 24;

std::string percent(uint64_t part, uint64_t whole) {
    const double value = whole == 0 ? 0 : 100.0 * static_cast<double>(part) / static_cast<double>(whole);
    return value > 0 && value < 0.5 ? "<1%" : fmt::format("{:.0f}%", value);
}

/// "±9%", or "-67% +134%" where few samples skew the interval.
std::string error_bar(const analysis::Interval& interval) {
    const auto estimate = static_cast<double>(interval.estimate);
    const double below = std::ceil(100 * static_cast<double>(interval.estimate - interval.low) / estimate);
    const double above = std::ceil(100 * static_cast<double>(interval.high - interval.estimate) / estimate);
    if (std::abs(above - below) <= 3) return fmt::format("±{:.0f}%", std::max(above, below));
    return fmt::format("-{:.0f}% +{:.0f}%", below, above);
}

std::string title(const Report& report) {
    constexpr const char* kTitles[] = {"Live", "Allocated", "Garbage"};
    const analysis::Estimate& total = report.total;
    const char* name = kTitles[static_cast<size_t>(report.view)];
    if (total.samples == 0) return fmt::format("{}: no samples, so under {}\n", name, format_bytes(total.bytes.high));
    return fmt::format("{}: {} ({}) in {} objects, from {}\n", name, format_bytes(total.bytes.estimate),
                       bytes_range(total.bytes), format_count(total.objects.estimate), plural(total.samples, "sample"));
}

std::string subject(const Report& report, analysis::RowKey key) {
    const analysis::Names& names = report.names;
    if (report.by() == By::kSite) return frame_label(key.place, names) + "  " + class_label(key.type, names);
    if (report.by() != By::kThread) return class_label(key.type, names);
    if (key.place == 0) return thread_label(key.place, names);
    return fmt::format("{} (id {})", thread_label(key.place, names), names.threads[key.place].java_id);
}

/// Innermost first, as in a Java stack trace.
std::string stack_lines(events::StackId stack, const analysis::Names& names) {
    std::string lines;
    size_t depth = 0;
    for (; stack != 0; stack = names.stacks[stack].caller) {
        if (++depth > kShownFrames) continue;
        lines += fmt::format("        at {}\n", printable(frame_label(names.stacks[stack].frame, names)));
    }
    if (depth > kShownFrames) lines += fmt::format("        ... {}\n", plural(depth - kShownFrames, "more frame"));
    return lines;
}

}  // namespace

void write_table(const Report& report, size_t top, const Output& out) {
    out(title(report));
    if (report.rows.empty()) return;

    const bool shows_unchecked = report.view == analysis::View::kLive && report.unchecked.samples != 0;
    const auto line = [&](auto share, auto bytes, auto bytes_error, auto objects, auto objects_error, auto samples,
                          auto unchecked, auto what) {
        out(fmt::format("{:>5} {:>9} {:<11} {:>7} {:<11} {:>7}{}  {}\n", share, bytes, bytes_error, objects,
                        objects_error, samples, shows_unchecked ? fmt::format(" {:>9}", unchecked) : "", what));
    };
    line("share", "bytes", "(95%)", "objects", "(95%)", "samples", "unchecked",
         report.by() == By::kSite    ? "site and class"
         : report.by() == By::kStack ? "class and stack"
                                     : word_for(report.by(), kGroupings));

    const auto measure = [&](const analysis::Estimate& estimate) { return measured(estimate, report.sort).estimate; };
    const auto shown = first_rows(report, top);
    uint64_t rest = measure(report.total);
    for (const Report::Row& row : shown) {
        const analysis::Estimate& estimate = row.estimate;
        line(percent(measure(estimate), measure(report.total)), format_bytes(estimate.bytes.estimate),
             error_bar(estimate.bytes), format_count(estimate.objects.estimate), error_bar(estimate.objects),
             estimate.samples, percent(measure(row.unchecked), measure(estimate)), printable(subject(report, row.key)));
        if (report.by() == By::kStack) out(stack_lines(row.key.place, report.names));
        rest -= std::min(rest, measure(estimate));
    }
    if (shown.size() < report.rows.size()) {
        out(fmt::format("{:>5} in {}\n", percent(rest, measure(report.total)),
                        plural(report.rows.size() - shown.size(), "more row")));
    }
}

std::string paragraph(std::string_view label, std::string_view text) {
    const std::string safe = printable(text);
    std::string result = fmt::format("{:<{}}", fmt::format("{}:", label), kLabelColumns);
    std::string_view rest = safe;
    while (rest.size() > kTextColumns) {
        size_t space = rest.rfind(' ', kTextColumns);
        if (space == std::string_view::npos) space = rest.find(' ');
        if (space == std::string_view::npos) break;
        result += fmt::format("{}\n{:{}}", rest.substr(0, space), "", kLabelColumns);
        rest.remove_prefix(space + 1);
    }
    return fmt::format("{}{}\n", result, rest);
}

}  // namespace heapsnoop::render
