#include "render/text/verdicts.h"

#include <fmt/core.h>

#include "render/labels.h"
#include "render/notes/notes.h"
#include "render/output.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::Rule;
using analysis::Verdict;

constexpr size_t kLeaksShown = 5;

std::string_view remedy(Verdict::Obstacle obstacle) {
    using enum Verdict::Obstacle;
    switch (obstacle) {
        case kFewSamples:
            return "Too few samples to decide; record for longer, with a smaller -i, or exactly with -i 0.";
        case kNoSamples:
            return "No sample matches; check the name with 'report --view alloc', or record with a smaller -i.";
        case kUnconfirmed:
            return "No collection has shown which of these objects are alive at the end; record with --gc.";
        case kLiveOff:
            return "Live tracking was off; record with --live --gc.";
        case kNoGenerations:
            return "Promotion is known only on G1, Parallel and Serial; run the JVM with one of them.";
        case kFeatureOff:
            return "heapsnoop could not confirm this JVM's layout; `heapsnoop doctor PID` says what is missing.";
        case kLoss:
            return "Too many samples were lost to decide; record with a larger --ring or -i.";
        case kUnseen:
            return "Too much went unsampled after the attach; record past the next GC, and begin there with --from.";
        case kCutShort:
            return "The recording is cut short; record anew, or check the part that is there with --to.";
        case kNone:
        case kSuspects:
            break;
    }
    return "";
}

std::string figure(const Rule& rule, double value) {
    if (rule.is_share()) return fmt::format("{:.4g}%", 100 * value);
    return rule.is_about_bytes() ? format_bytes(analysis::rounded(value)) : std::to_string(analysis::rounded(value));
}

std::vector<std::string> leak_lines(const Verdict& verdict, const analysis::Profile& profile) {
    std::vector<std::string> lines;
    if (verdict.result == Verdict::Result::kPass) {
        lines.push_back(fmt::format("No site keeps growing by about {} or more.",
                                    format_bytes(analysis::least_leak_bytes(profile.unsampled_live()))));
    }
    for (const analysis::Leak& leak : first_of(verdict.leaks, kLeaksShown)) {
        const bool is_leak = leak.doubt == analysis::Doubt::kNone;
        lines.push_back(
            fmt::format("{}: {} grows by {}/s{}{}.", is_leak ? "Leak" : "Suspect",
                        row_label(profile.rows()[leak.row].key, profile.grouper().grouping().by, profile.names()),
                        format_bytes(leak.bytes_per_s.estimate), is_leak ? "" : "; ", advice_for(leak.doubt)));
    }
    if (verdict.leaks.size() > kLeaksShown) lines.emplace_back("'report --view leaks' shows the others.");
    return lines;
}

}  // namespace

std::string describe_verdict(const Rule& rule, const Verdict& verdict, const analysis::Profile& profile) {
    std::vector<std::string> lines =
        rule.metric == Rule::Metric::kLeaks ? leak_lines(verdict, profile) : std::vector<std::string>();
    if (const auto& found = verdict.found) {
        const std::string range = fmt::format("{} to {}", figure(rule, found->low), figure(rule, found->high));
        lines.push_back(fmt::format("Found {} ({}), from {}.", figure(rule, found->estimate),
                                    found->low == found->high ? "exact" : range, plural(verdict.samples, "sample")));
    }
    if (const std::string_view text = remedy(verdict.obstacle); !text.empty()) lines.emplace_back(text);

    constexpr const char* kResults[] = {"PASS", "UNDECIDED", "FAIL"};
    std::string text = fmt::format("{:<10} {}\n", kResults[static_cast<size_t>(verdict.result)], printable(rule.text));
    for (const std::string& line : lines) text += fmt::format("{:10} {}\n", "", printable(line));
    return text;
}

}  // namespace heapsnoop::render
