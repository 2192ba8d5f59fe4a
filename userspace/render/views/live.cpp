#include <fmt/core.h>

#include "analysis/diagnostics.h"
#include "render/notes/advice.h"
#include "render/views/view_output.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

std::string live_basis(const analysis::Report& report) { return latest_basis(report, confirmed_part(report)); }

std::optional<Note> unchecked_note(const analysis::Report& report) {
    if (!is_much_unchecked(report)) return {};
    if (report.history.is_off_heap) {
        return Note{"unchecked",
                    fmt::format("{} is unchecked: a cleaner may free it after the next full collection, as with "
                                "direct buffers. To be sure, {}.",
                                format_bytes(report.unchecked.bytes.estimate), step_to_collect(report.history))};
    }
    return Note{"unchecked",
                fmt::format("{} is unchecked: no collection of old objects has examined it, so it may be garbage. To "
                            "be sure, {}.",
                            format_bytes(report.unchecked.bytes.estimate), step_to_collect(report.history))};
}

}  // namespace

constinit const ViewOutput kLiveOutput{
    .view = analysis::View::kLive,
    .title = "Live",
    .write_table = write_survivors_table,
    .basis = live_basis,
    .next_step = "--view leaks shows which rows keep growing.",
    .shows_search = true,
    .amount_note = unchecked_note,
    .write_row_members = write_unchecked_member,
    .pprof_type = ViewOutput::PprofType::kInUse,
    .is_on_page = true,
};

}  // namespace heapsnoop::render
