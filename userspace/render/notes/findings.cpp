#include "render/notes/findings.h"

#include <fmt/core.h>

#include "analysis/leaks/groups.h"
#include "render/labels.h"
#include "render/notes/advice.h"
#include "util/units.h"

namespace heapsnoop::render {

std::string finding_label(const analysis::Finding& finding, const analysis::Profile& profile) {
    using enum analysis::Scope;
    const analysis::Names& names = profile.names();
    const analysis::RowKey key = site_key(profile, finding.row);
    const analysis::By& by = profile.grouper().grouping().by;
    const bool has_sites = by == analysis::By::kSite || by == analysis::By::kStack;
    std::string largest = brief_row_label(finding.row, profile);
    switch (finding.scope) {
        case kSite:
            break;
        case kLine:
            return fmt::format("{}, with {} more of its line's classes,", largest, finding.sites - 1);
        case kMethod:
            return fmt::format("a group of {} sites in {}", finding.sites, method_label(key.place, names));
        case kCaller:
            return fmt::format("a group of {} sites under {}", finding.sites, frame_label(finding.caller, names));
        case kClass:
            return fmt::format("{} from {} sites", class_label(key.type, names), finding.sites);
        case kTotal:
            return fmt::format("the total of {} small {}", finding.sites, has_sites ? "sites" : "rows");
    }
    return largest;
}

std::string describe_finding(const analysis::Finding& finding, const analysis::Profile& profile) {
    using enum analysis::Doubt;
    const std::string label = finding_label(finding, profile);
    const std::string kept =
        fmt::format("{} that it allocated from {} to {}", format_bytes(analysis::rounded(finding.live.bytes())),
                    time_label(finding.since_ns), time_label(finding.until_ns));
    const std::string rate = format_bytes(finding.bytes_per_s.estimate);
    const char* whole = profile.history().is_off_heap ? "the total off the heap" : "the whole heap";
    if (finding.doubt == kNone && finding.falls_behind) {
        return fmt::format(
            "{} grows by {}/s. Its objects die ever later, as in a queue that falls behind. It holds {}, and {} grew "
            "with it.",
            label, rate, kept, whole);
    }
    if (finding.doubt == kNone)
        return fmt::format("{} grows by {}/s. It holds {}, and {} grew with it.", label, rate, kept, whole);
    const std::string advice = advice_for(finding.doubt, profile.history());
    if (!is_growing(finding.doubt)) return fmt::format("{} holds {}. Not proved: {}.", label, kept, advice);
    return fmt::format("{} seems to grow by {}/s, and has {}. Not proved: {}.", label, rate, kept, advice);
}

std::string describe_heap_change(const analysis::LeakFindings& found, const analysis::History& history) {
    if (!found.heap) return "";
    if (history.is_off_heap) {
        const bool has_replaced =
            found.findings.empty() && found.heap->is_level_off_heap() && found.kept_bytes >= found.least_bytes;
        const std::string replaced = fmt::format(
            " So the {} that sites have kept since took the place of older blocks. The live view lists them.",
            format_bytes(found.kept_bytes));
        return fmt::format(
            "Counted at every call, older blocks included, the total off the heap {} by {} from {} to {}.{}",
            found.heap->bytes() < 0 ? "fell" : "rose", format_bytes(analysis::rounded(std::abs(found.heap->bytes()))),
            time_label(found.heap->from_ns), time_label(found.heap->to_ns), has_replaced ? replaced : "");
    }
    return fmt::format("Full collections left {} in the heap at {}, and {} at {}.",
                       format_bytes(found.heap->before_bytes), time_label(found.heap->from_ns),
                       format_bytes(found.heap->after_bytes), time_label(found.heap->to_ns));
}

}  // namespace heapsnoop::render
