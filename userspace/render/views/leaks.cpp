#include <fmt/core.h>

#include "analysis/check/verdict.h"
#include "render/labels.h"
#include "render/views/view_output.h"
#include "render/words.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::Doubt;
using analysis::Report;

size_t rows_with(Doubt doubt, const Report& report) {
    return std::ranges::count(report.rows, doubt, [&](const Report::Row& row) { return growth_of(report, row).doubt; });
}

void write_leaks_table(const Report& report, size_t top, const Output& out) {
    if (report.rows.empty()) {
        out(fmt::format("No leaks found. Growth of under about {} at one site would not show.\n",
                        format_bytes(analysis::least_leak_bytes(report.profile.unsampled_live()))));
        return;
    }
    const size_t leaks = rows_with(Doubt::kNone, report);
    out(fmt::format("{} and {}, holding {} ({})\n", plural(leaks, "leak"),
                    plural(report.rows.size() - leaks, "suspect"), format_bytes(report.total.bytes.estimate),
                    bytes_range(report.total.bytes)));

    const auto line = [](const auto&... cells) {
        return fmt::format("{:<20} {:>11} {:<11} {:>9} {:>7} {:>11}", cells...);
    };
    const auto cells = [&](const Report::Row& row) {
        const analysis::Growth& growth = growth_of(report, row);
        return line(growth.doubt == Doubt::kNone ? "leak" : fmt::format("suspect: {}", word_for(growth.doubt, kDoubts)),
                    format_bytes(growth.bytes_per_s.estimate) + "/s", error_bar(growth.bytes_per_s),
                    format_bytes(row.estimate.bytes.estimate), row.estimate.samples, time_label(growth.since_ns));
    };
    out(fmt::format("{}  {}\n", line("verdict", "growth", "(95%)", "live", "samples", "since"), report.by().heading));
    write_rows(report, top, cells, out);
}

std::optional<Note> stale_note(const Report& report) {
    if (missing_evidence(report) || is_examined_to_its_end(report.profile)) return {};
    return Note{"stale",
                "No collection ran near the end, so a later leak would not show. Record with --gc, which pauses the "
                "JVM for one full collection."};
}

std::optional<Note> suspects_note(const Report& report) {
    std::vector<std::string> advice;
    for (const auto& [word, doubt] : kDoubts) {
        if (rows_with(doubt, report) != 0) advice.push_back(fmt::format("{}: {}.", word, advice_for(doubt)));
    }
    if (advice.empty()) return {};
    return Note{"suspects", "Suspects are not proved to leak. " + join(advice, " ")};
}

void write_leak_members(ReportJson& json, const Report::Row& row) {
    const analysis::Growth& growth = growth_of(json.report, row);
    const bool is_leak = growth.doubt == Doubt::kNone;
    write_unchecked_member(json, row);
    json.member("verdict", is_leak ? "leak" : "suspect");
    json.member("doubt", is_leak ? std::nullopt : std::optional(word_for(growth.doubt, kDoubts)));
    json.member("bytes_per_second", json_interval(growth.bytes_per_s)).member("since_ns", growth.since_ns);
}

void collapse_leak(const Report& report, const Report::Row& row, const PartVisitor& visit) {
    visit(growth_of(report, row).doubt == Doubt::kNone ? "" : "[suspect]", row.estimate);
}

}  // namespace

constinit const ViewOutput kLeaksOutput{
    .view = analysis::View::kLeaks,
    .write_table = write_leaks_table,
    .next_step = "While the JVM runs, `heapsnoop why PID` shows what holds these objects.",
    .shows_search = true,
    .conclusion_notes = {stale_note, suspects_note},
    .notes_thin_evidence = false,
    .write_row_members = write_leak_members,
    .collapse = collapse_leak,
    .pprof_type = ViewOutput::PprofType::kInUse,
    .is_on_page = true,
};

}  // namespace heapsnoop::render
