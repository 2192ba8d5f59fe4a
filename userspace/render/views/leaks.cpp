#include <fmt/core.h>

#include <set>

#include "analysis/check/verdict.h"
#include "analysis/outside/outside_growth.h"
#include "render/labels.h"
#include "render/notes/advice.h"
#include "render/notes/findings.h"
#include "render/views/view_output.h"
#include "render/words.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::Doubt;
using analysis::Report;
using analysis::Verdict;

constexpr size_t kFindingsDescribed = 5;

Verdict verdict_of(const Report& report) { return decide_on(findings_of(report), report.profile); }

size_t findings_with(Doubt doubt, const Report& report) {
    return std::ranges::count(findings_of(report).findings, doubt, &analysis::Finding::doubt);
}

void write_leak_rows(const Report& report, size_t top, const Output& out) {
    const auto line = [](const auto&... cells) {
        return fmt::format("{:<24} {:>11} {:<11} {:>9} {:>7} {:>11}", cells...);
    };
    const auto cells = [&](const Report::Row& row) {
        const analysis::Growth& growth = growth_of(report, row);
        return line(growth.doubt == Doubt::kNone ? "leak" : fmt::format("suspect: {}", doubt_label(growth.doubt)),
                    format_bytes(growth.bytes_per_s.estimate) + "/s", error_bar(growth.bytes_per_s),
                    format_bytes(row.estimate.bytes.estimate), row.estimate.samples, time_label(growth.since_ns));
    };
    out(fmt::format("{}  {}\n", line("verdict", "growth", "(95%)", "live", "samples", "began at"),
                    report.by().heading));
    write_rows(report, top, cells, out);
}

void write_leaks_table(const Report& report, size_t top, const Output& out) {
    const analysis::LeakFindings& found = findings_of(report);
    if (found.findings.empty() && !outside_findings_against(report.profile).empty()) {
        out(fmt::format("{}, nothing was seen to grow by about {} or more.\n",
                        report.history.is_off_heap ? "Among the samples" : "In the Java heap",
                        format_bytes(found.least_bytes)));
    } else if (found.findings.empty()) {
        out(fmt::format("{} Growth of under about {} would not show.\n",
                        verdict_of(report).result == Verdict::Result::kPass
                            ? "No leaks found."
                            : "Undecided: nothing was seen to grow, but the evidence does not rule out a leak.",
                        format_bytes(found.least_bytes)));
    } else {
        const size_t leaks = findings_with(Doubt::kNone, report);
        out(fmt::format("{} and {}, holding {} ({})\n", plural(leaks, "leak"),
                        plural(found.findings.size() - leaks, "suspect"), format_bytes(report.total.bytes.estimate),
                        bytes_range(report.total.bytes)));
        write_leak_rows(report, top, out);
        out("\n");
    }
    // Past the first few, one finding explains each further doubt.
    std::set<Doubt> explained;
    for (size_t count = 0; const analysis::Finding& finding : first_of(found.findings, top)) {
        const bool is_new_doubt = explained.insert(finding.doubt).second;
        if (++count > kFindingsDescribed && !is_new_doubt) continue;
        out(paragraph(finding.doubt == Doubt::kNone ? "Leak" : "Suspect", describe_finding(finding, report.profile)));
    }
    if (found.heap) out(paragraph("Growth", describe_heap_change(found, report.history)));
}

std::optional<Note> undecided_note(const Report& report) {
    if (missing_evidence(report)) return {};
    if (!is_examined_to_its_end(report.profile)) {
        return Note{"stale", fmt::format("No collection ran near the end, so a later leak would not show; {}.",
                                         step_to_collect(report.history))};
    }
    const std::string remedy = remedy_for(verdict_of(report).obstacle, report.history);
    return remedy.empty() ? std::nullopt : std::optional(Note{"undecided", remedy});
}

std::optional<Note> suspects_note(const Report& report) {
    std::vector<std::string> advice;
    for (const auto& [word, doubt] : kDoubts) {
        if (const size_t count = findings_with(doubt, report))
            advice.push_back(fmt::format("For {}: {}.", plural(count, "suspect"), advice_for(doubt, report.history)));
    }
    if (advice.empty()) return {};
    return Note{
        .kind = "suspects", .text = "Suspects are not proved to leak. " + join(advice, " "), .repeats_table = true};
}

void write_growth_members(JsonWriter& json, const analysis::Growth& growth) {
    const bool is_leak = growth.doubt == Doubt::kNone;
    json.member("verdict", is_leak ? "leak" : "suspect");
    json.member("doubt", is_leak ? std::nullopt : std::optional(word_for(growth.doubt, kDoubts)));
    json.member("bytes_per_second", json_interval(growth.bytes_per_s)).member("since_ns", growth.since_ns);
}

void write_findings_members(ReportJson& json) {
    constexpr std::string_view kVerdicts[] = {"no_leak", "undecided", "leak"};
    const analysis::LeakFindings& found = findings_of(json.report);
    json.member("verdict", kVerdicts[static_cast<size_t>(verdict_of(json.report).result)]);
    json.member("least_leak_bytes", found.least_bytes);
    const auto heap = [change = found.heap.value_or(analysis::HeapChange())](JsonWriter& json) {
        json.member("from_ns", change.from_ns).member("before_bytes", change.before_bytes);
        json.member("to_ns", change.to_ns).member("after_bytes", change.after_bytes);
    };
    json.member("heap_change", found.heap ? std::optional(heap) : std::nullopt);
    json.objects("findings", found.findings, [&](const analysis::Finding& finding) {
        write_growth_members(json, finding);
        json.member("scope", word_for(finding.scope, kScopes)).member("sites", finding.sites);
        json.member("live", json_estimate(finding.live.estimate()));
        json.member("text", describe_finding(finding, json.report.profile));
    });
}

void write_leak_members(ReportJson& json, const Report::Row& row) {
    write_unchecked_member(json, row);
    write_growth_members(json, growth_of(json.report, row));
    json.member("finding", growth_of(json.report, row).finding);
}

void collapse_leak(const Report& report, const Report::Row& row, const PartVisitor& visit) {
    visit(growth_of(report, row).doubt == Doubt::kNone ? "" : "[suspect]", row.estimate);
}

}  // namespace

constinit const ViewOutput kLeaksOutput{
    .view = analysis::View::kLeaks,
    .write_table = write_leaks_table,
    .next_step = "While the JVM runs, `heapsnoop why PID` shows what holds these objects.",
    .next_step_needs_jvm = true,
    .shows_search = true,
    .conclusion_notes = {undecided_note, suspects_note},
    .notes_thin_evidence = false,
    .write_members = write_findings_members,
    .write_row_members = write_leak_members,
    .collapse = collapse_leak,
    .pprof_type = ViewOutput::PprofType::kInUse,
    .is_on_page = true,
};

}  // namespace heapsnoop::render
