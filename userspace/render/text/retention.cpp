#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "analysis/rows/grouping.h"
#include "render/labels.h"
#include "render/retention.h"
#include "render/text/table.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::Link;
using analysis::RetentionReport;
using analysis::Shortfall;
using helper::search::Via;

constexpr size_t kChainsShown = 8;
constexpr size_t kChainIndent = 8;
constexpr size_t kChainColumns = 100 - kChainIndent;
constexpr std::string_view kArrow = " -> ";

/// "Node" from "java.util.HashMap$Node". Anonymous classes and lambdas keep their outer class.
std::string short_name(std::string_view name) {
    name.remove_prefix(name.rfind('.') + 1);
    const size_t inner = name.rfind('$') + 1;
    const bool named = inner < name.size() && (name[inner] < '0' || name[inner] > '9') && name.find("$$") == name.npos;
    return std::string(named ? name.substr(inner) : name);
}

std::string link_label(const Link& link) {
    const std::string type = short_name(link.type);
    switch (link.via) {
        case Via::kField:
            return fmt::format("{}.{}", type, link.member);
        case Via::kStatic:
            return fmt::format("static {}.{}", type, link.member);
        case Via::kClassOf:
            return fmt::format("class of {}", type);
        case Via::kLoaderOf:
            return fmt::format("loader of {}", type);
        case Via::kClassData:
            return fmt::format("linked by class {}", type);
        case Via::kThread:
            return "thread";
        case Via::kLocal:
            return fmt::format("local in {}", link.member);
        case Via::kJniGlobal:
            return "JNI global";
        case Via::kJvm:
            return "JVM root";
        default:
            return "...";
    }
}

/// A chain that is too long for a line is wrapped, under its last field in a class of the user's.
std::string chain_text(const analysis::Chain& chain, const analysis::Grouper& grouper) {
    std::string label = printable(chain_label(chain));
    if (label.size() <= kChainColumns) return label;
    const auto own = std::find_if(chain.rbegin(), chain.rend(), [&](const Link& link) {
        return (link.via == Via::kField || link.via == Via::kStatic) && grouper.is_own(link.type);
    });
    std::vector<std::string> lines;
    if (own != chain.rend()) lines.push_back(fmt::format("held by {}, through", printable(link_label(*own))));
    std::string_view rest = label;
    while (rest.size() > kChainColumns) {
        size_t arrow = rest.rfind(kArrow, kChainColumns - kArrow.size() + 1);
        if (arrow == rest.npos) arrow = rest.find(kArrow);
        if (arrow == rest.npos) break;
        lines.emplace_back(rest.substr(0, arrow + kArrow.size() - 1));
        rest.remove_prefix(arrow + kArrow.size());
    }
    lines.emplace_back(rest);
    return join(lines, "\n" + std::string(kChainIndent, ' '));
}

std::string holding_text(const analysis::Holding& holding, const analysis::Grouper& grouper) {
    const analysis::Estimate held = holding.held.estimate();
    std::string text =
        fmt::format("{}{}{}\n", printable(holding.type), holding.site.empty() ? "" : " from ", printable(holding.site));
    if (held.samples != 0) {
        text += fmt::format("  {} held ({}), {}\n", format_bytes(held.bytes.estimate), bytes_range(held.bytes),
                            plural(held.samples, "sample"));
    }
    const auto share_line = [&](double bytes, std::string_view what) {
        return fmt::format("  {:>4}  {}\n", percent(bytes / holding.held.bytes()), what);
    };
    const std::span<const analysis::Holder> holders(holding.holders);
    const size_t shown = std::min(kChainsShown, holders.size());
    for (const auto& holder : holders.first(shown)) {
        text += share_line(holder.held.bytes(), chain_text(holder.chain, grouper));
    }
    analysis::Tally rest;
    for (const auto& holder : holders.subspan(shown)) rest += holder.held;
    if (rest.samples() != 0) text += share_line(rest.bytes(), plural(holders.size() - shown, "other chain"));
    if (holding.unreached.samples() != 0) {
        text += fmt::format("  {} not reached, {}\n", format_bytes(analysis::rounded(holding.unreached.bytes())),
                            plural(holding.unreached.samples(), "sample"));
    }
    return text + '\n';
}

std::string histogram_text(const RetentionReport& findings, size_t top) {
    analysis::ClassCount total;
    std::string rows;
    for (const analysis::ClassCount& row : findings.classes) {
        total.objects += row.objects;
        total.bytes += row.bytes;
        if (static_cast<size_t>(&row - findings.classes.data()) >= top) continue;
        rows +=
            fmt::format("{:>10}  {:>7}  {}\n", format_bytes(row.bytes), format_count(row.objects), printable(row.type));
    }
    return fmt::format("{} in {} objects, {}\n\n{:>10}  {:>7}  CLASS\n{}\n", format_bytes(total.bytes),
                       format_count(total.objects),
                       findings.collected ? "after a collection" : "with any garbage that --gc would remove first",
                       "BYTES", "OBJECTS", rows);
}

std::string_view nothing_found(const RetentionReport& findings) {
    if (findings.shortfall != Shortfall::kNone) return "The search reached none of the objects that it looked for.";
    if (findings.subject == RetentionReport::Subject::kClass)
        return "No chain of strong references leads to an instance.";
    return "Nothing that was sampled is strongly held. Sample for longer with -d or more finely with -i, or look at "
           "older objects with --histogram and --class.";
}

std::string_view shortfall_text(Shortfall shortfall) {
    switch (shortfall) {
        case Shortfall::kPause:
            return "The time for pauses ran out, so this covers only part of the heap. Raise --max-pause for more.";
        case Shortfall::kMemory:
            return "The memory limit was reached, so this covers only part of the heap. Raise --max-memory for more.";
        default:
            return "Some large structures did not fit, or classes were loaded meanwhile, so this may cover only part "
                   "of the heap. Raise --max-memory for more.";
    }
}

}  // namespace

std::string chain_label(const analysis::Chain& chain) {
    std::vector<std::string> parts;
    for (const Link& link : chain) {
        std::vector<std::string> steps;
        if (!link.run.empty()) {
            steps.push_back(
                fmt::format("{}.{}*", short_name(link.type), join({link.run.begin(), link.run.end()}, "|")));
        }
        if (link.via != Via::kElement) steps.push_back(link_label(link));
        if (!steps.empty()) parts.push_back(join(steps, " -> "));
        if (link.period == 0) continue;
        parts[parts.size() - link.period].insert(0, "(");
        parts.back() += ")*";
    }
    return join(parts, " -> ");
}

std::string findings_text(const RetentionReport& findings, size_t top) {
    std::string text;
    if (findings.subject == RetentionReport::Subject::kHistogram) text = histogram_text(findings, top);
    const analysis::Grouper grouper({analysis::By::kSite, findings.app_packages});
    for (const analysis::Holding& holding : findings.holdings) text += holding_text(holding, grouper);
    if (text.empty()) text = paragraph("Result", nothing_found(findings));
    if (findings.shortfall != Shortfall::kNone) text += paragraph("Partial", shortfall_text(findings.shortfall));
    if (findings.pauses == 0) return text + paragraph("Paused", "Not at all.");
    return text +
           paragraph("Paused", fmt::format("{} in {}, the longest {}. The JVM took about {} for the search.",
                                           time_label(findings.paused_ns), plural(findings.pauses, "pause"),
                                           time_label(findings.longest_pause_ns), format_bytes(findings.added_bytes)));
}

}  // namespace heapsnoop::render
