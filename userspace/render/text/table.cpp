#include "render/text/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "render/labels.h"
#include "render/off_heap/off_heap.h"
#include "render/views/view_output.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::Report;

constexpr size_t kLabelColumns = 11;
constexpr size_t kTextColumns = 100 - kLabelColumns;
constexpr size_t kShownFrames = 24;

/// `frame_lines` keeps each frame's line for the next stack.
std::string stack_lines(events::StackId stack, const analysis::Names& names,
                        std::unordered_map<events::FrameId, std::string>& frame_lines) {
    std::string lines;
    size_t depth = 0;
    for (; stack != 0; stack = names.stacks[stack].caller) {
        if (++depth > kShownFrames) continue;
        const events::FrameId frame = names.stacks[stack].frame;
        std::string& line = frame_lines[frame];
        if (line.empty()) line = fmt::format("        at {}\n", printable(frame_label(frame, names)));
        lines += line;
    }
    if (depth > kShownFrames) lines += fmt::format("        ... {}\n", plural(depth - kShownFrames, "more frame"));
    return lines;
}

void write_table(const Report& report, size_t top, bool shows_unchecked, const Output& out) {
    out(title(report));
    if (report.rows.empty()) return;

    const auto line = [&](auto share, auto bytes, auto bytes_error, auto objects, auto objects_error, auto samples,
                          auto unchecked) {
        return fmt::format("{:>5} {:>9} {:<11} {:>7} {:<11} {:>7}{}", share, bytes, bytes_error, objects, objects_error,
                           samples, shows_unchecked ? fmt::format(" {:>9}", unchecked) : "");
    };
    const auto measure = [&](const analysis::Estimate& estimate) { return measured(estimate, report.sort).estimate; };
    const auto cells = [&](const Report::Row& row) {
        const analysis::Estimate& estimate = row.estimate;
        return line(percent(measure(estimate), measure(report.total)), format_bytes(estimate.bytes.estimate),
                    error_bar(estimate.bytes), format_count(estimate.objects.estimate), error_bar(estimate.objects),
                    estimate.samples, percent(measure(row.part), measure(estimate)));
    };
    out(fmt::format("{}  {}\n",
                    line("share", "bytes", "(95%)", report.history.is_off_heap ? "blocks" : "objects", "(95%)",
                         "samples", "unchecked"),
                    report.by().heading));
    write_rows(report, top, cells, out);
}

}  // namespace

std::string title(const Report& report) {
    const analysis::Estimate& total = report.total;
    const bool is_off_heap = report.history.is_off_heap;
    const std::string name = fmt::format("{}{}", output_of(report.view).title, is_off_heap ? " off the heap" : "");
    if (total.samples == 0) return fmt::format("{}: no samples, so under {}\n", name, format_bytes(total.bytes.high));
    return fmt::format("{}: {} ({}) in {} {}, from {}\n", name, format_bytes(total.bytes.estimate),
                       bytes_range(total.bytes), format_count(total.objects.estimate),
                       is_off_heap ? "blocks" : "objects", plural(total.samples, "sample"));
}

void write_rows(const Report& report, size_t top, const std::function<std::string(const Report::Row&)>& cells,
                const Output& out) {
    const auto measure = [&](const analysis::Estimate& estimate) { return measured(estimate, report.sort).estimate; };
    const auto shown = first_of(report.rows, top);
    std::unordered_map<events::FrameId, std::string> frame_lines;
    uint64_t rest = measure(report.total);
    for (const Report::Row& row : shown) {
        out(fmt::format("{}  {}\n", cells(row), printable(row_label(row.key, report.by(), report.names))));
        if (report.by().shows(analysis::By::Place::kStack)) out(stack_lines(row.key.place, report.names, frame_lines));
        rest -= std::min(rest, measure(row.estimate));
    }
    if (shown.size() < report.rows.size()) {
        out(fmt::format("{:>5} of the total is in {}\n", percent(rest, measure(report.total)),
                        plural(report.rows.size() - shown.size(), "more row")));
    }
}

void write_amounts_table(const Report& report, size_t top, const Output& out) { write_table(report, top, false, out); }

void write_survivors_table(const Report& report, size_t top, const Output& out) {
    write_table(report, top, report.unchecked.samples != 0, out);
}

std::string latest_basis(const Report& report, std::string_view more) {
    if (report.history.is_off_heap) return off_heap_basis(report);
    const auto& young = report.history.young_basis;
    const auto& old = report.history.old_basis;
    if (!young && !old) return "";
    std::string text = fmt::format("As of {}.", collection_label(young ? *young : *old, report.names));
    if (young && old && old->start_ns != young->start_ns) {
        text += fmt::format(" Old objects were last checked by {}.", collection_label(*old, report.names));
    }
    text += more;
    if (report.unexamined.samples != 0) {
        text += fmt::format(" Another {} is left out, since no collection has examined it yet.",
                            format_bytes(report.unexamined.bytes.estimate));
    }
    return text;
}

std::string confirmed_part(const Report& report) {
    if (report.unchecked.samples == 0) return report.confirmed.samples == 0 ? "" : " All of it is confirmed alive.";
    return fmt::format(" {} is confirmed alive, and {} is unchecked: it may be garbage in the old generation.",
                       format_bytes(report.confirmed.bytes.estimate), format_bytes(report.unchecked.bytes.estimate));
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
