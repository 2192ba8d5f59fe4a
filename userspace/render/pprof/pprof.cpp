#include "render/pprof/pprof.h"

#include "render/formats.h"
#include "render/notes/ending.h"
#include "render/views/view_output.h"

namespace heapsnoop::render {
namespace {

bool shows_allocated(const analysis::Report& report) {
    return output_of(report.view).pprof_type == ViewOutput::PprofType::kAllocated;
}

analysis::Usage pprof_amount(const analysis::Estimate& estimate) {
    return {estimate.objects.estimate, estimate.bytes.estimate};
}

std::string default_sample_type(const analysis::Report& report) {
    const bool is_bytes = report.sort == analysis::Measure::kBytes;
    if (shows_allocated(report)) return is_bytes ? "alloc_space" : "alloc_objects";
    return is_bytes ? "" : "inuse_objects";
}

}  // namespace

std::vector<analysis::UsageRow> pprof_rows(const analysis::Report& report) {
    std::vector<analysis::UsageRow> rows;
    rows.reserve(report.profile.rows().size());
    for (const auto& row : report.profile.rows())
        rows.push_back(
            {row.key, {analysis::rounded(row.allocated.objects()), analysis::rounded(row.allocated.bytes())}});

    std::optional<analysis::Report> live;
    if (shows_allocated(report)) live.emplace(report.profile, analysis::View::kLive, report.sort);
    for (const auto& row : live ? live->rows : report.rows) rows[row.index].in_use = pprof_amount(row.estimate);
    return rows;
}

void write_pprof(const analysis::Report& report, size_t top, const Output& out) {
    std::vector<analysis::UsageRow> rows = pprof_rows(report);
    if (top != kAllRows) {
        std::vector<analysis::UsageRow> kept;
        for (const auto& row : first_of(report.rows, top)) kept.push_back(rows[row.index]);
        rows = std::move(kept);
    }

    const events::Start& start = report.history.start;
    const uint64_t from_ns = report.profile.begin_ns();
    PprofHeader header{.default_type = default_sample_type(report),
                       .program = start.main,
                       .interval_bytes = start.interval_bytes,
                       .start_unix_ns = start.unix_time_ns + from_ns,
                       .duration_ns = std::max(report.profile.end_ns(), from_ns) - from_ns};
    if (const EndingText ending = describe_ending(report); !ending.is_routine) header.comments.push_back(ending.text);
    for (const Note& note : notes_for(report)) header.comments.push_back(note.text);
    encode_pprof(header, rows, report.by(), report.names, out);
}

}  // namespace heapsnoop::render
