#include "render/text/verdicts.h"

#include <fmt/core.h>

#include "render/labels.h"
#include "render/memory/growth_text.h"
#include "render/notes/advice.h"
#include "render/notes/findings.h"
#include "render/output.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::Rule;
using analysis::Verdict;

constexpr size_t kLeaksShown = 5;

std::string figure(const Rule& rule, double value) {
    if (rule.is_share()) return fmt::format("{:.4g}%", 100 * value);
    return rule.is_about_bytes() ? format_bytes(analysis::rounded(value)) : std::to_string(analysis::rounded(value));
}

/// What was born after a forced collection does not count.
bool has_unconfirmed_objects(const analysis::Profile& profile) {
    const analysis::Report live(profile, analysis::View::kLive, analysis::Measure::kBytes);
    const auto& basis = profile.history().young_basis;
    return live.unchecked.samples != 0 || (live.unexamined.samples != 0 && !(basis && basis->forced));
}

std::vector<std::string> leak_lines(const Verdict& verdict, const analysis::Profile& profile) {
    const analysis::LeakFindings& found = verdict.leaks;
    std::vector<std::string> lines;
    if (verdict.result == Verdict::Result::kPass)
        lines.push_back(fmt::format("Nothing keeps growing by about {} or more.", format_bytes(found.least_bytes)));
    for (const analysis::OutsideFinding& finding : outside_findings_against(profile))
        lines.push_back(fmt::format("{}: {}", outside_label(finding), describe_outside(finding, profile)));
    for (const analysis::Finding& finding : first_of(found.findings, kLeaksShown)) {
        lines.push_back((finding.doubt == analysis::Doubt::kNone ? "Leak: " : "Suspect: ") +
                        describe_finding(finding, profile));
    }
    if (found.findings.size() > kLeaksShown) lines.emplace_back("'report --view leaks' shows the others.");
    if (found.heap) lines.push_back(describe_heap_change(found, profile.history()));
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
    const bool is_about_live = rule.metric == Rule::Metric::kLiveBytes || rule.metric == Rule::Metric::kLiveObjects;
    if (verdict.found && is_about_live && has_unconfirmed_objects(profile))
        lines.emplace_back(
            "That counts what a collection has confirmed alive. The upper bound adds what may be garbage.");
    if (const std::string text = remedy_for(verdict.obstacle, profile.history()); !text.empty()) lines.push_back(text);

    constexpr const char* kResults[] = {"PASS", "UNDECIDED", "FAIL"};
    std::string text = fmt::format("{:<10} {}\n", kResults[static_cast<size_t>(verdict.result)], printable(rule.text));
    for (const std::string& line : lines) text += fmt::format("{:10} {}\n", "", printable(line));
    return text;
}

}  // namespace heapsnoop::render
