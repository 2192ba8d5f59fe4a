#include "analysis/views/peak.h"

#include <fmt/core.h>

#include "render/labels.h"
#include "render/views/view_output.h"

namespace heapsnoop::render {
namespace {

const auto& peak_of(const analysis::Report& report) { return report.profile.kept<analysis::Peak>().collection(); }

std::string peak_basis(const analysis::Report& report) {
    if (!peak_of(report)) return "";
    if (report.history.is_off_heap)
        return fmt::format("The most was held at {}.", time_label(peak_of(report)->start_ns));
    return fmt::format("The heap was fullest after {}.{}", collection_label(*peak_of(report), report.names),
                       confirmed_part(report));
}

std::optional<Note> no_peak_note(const analysis::Report& report) {
    if (peak_of(report) || !(report.history.young_basis || report.history.old_basis)) return {};
    return Note{"no_gc", "No GC examined objects in this range, so it has no peak. Widen it with --from and --to."};
}

}  // namespace

constinit const ViewOutput kPeakOutput{
    .view = analysis::View::kPeak,
    .title = "Peak",
    .write_table = write_survivors_table,
    .basis = peak_basis,
    .missing_evidence = no_peak_note,
    .write_members = [](ReportJson& json) { json.collection("peak", peak_of(json.report)); },
    .write_row_members = write_unchecked_member,
    .pprof_type = ViewOutput::PprofType::kInUse,
    .is_on_page = true,
};

}  // namespace heapsnoop::render
