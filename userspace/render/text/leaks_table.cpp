#include <fmt/core.h>

#include "render/labels.h"
#include "render/text/table.h"
#include "render/words.h"
#include "util/units.h"

namespace heapsnoop::render {

void write_leaks_table(const analysis::Report& report, size_t top, const Output& out) {
    using analysis::Doubt;
    if (report.rows.empty()) {
        out(fmt::format("No leaks found. Growth of under about {} at one site would not show.\n",
                        format_bytes(analysis::least_leak_bytes(report.profile.live_blindness()))));
        return;
    }
    const size_t leaks =
        std::ranges::count(report.rows, Doubt::kNone, [](const auto& row) { return row.growth.doubt; });
    out(fmt::format("{} and {}, holding {} ({})\n", plural(leaks, "leak"),
                    plural(report.rows.size() - leaks, "suspect"), format_bytes(report.total.bytes.estimate),
                    bytes_range(report.total.bytes)));

    const auto line = [](const auto&... cells) {
        return fmt::format("{:<20} {:>11} {:<11} {:>9} {:>7} {:>11}", cells...);
    };
    const auto cells = [&](const analysis::Report::Row& row) {
        const analysis::Growth& growth = row.growth;
        return line(growth.doubt == Doubt::kNone ? "leak" : fmt::format("suspect: {}", word_for(growth.doubt, kDoubts)),
                    format_bytes(growth.bytes_per_s.estimate) + "/s", error_bar(growth.bytes_per_s),
                    format_bytes(row.estimate.bytes.estimate), row.estimate.samples, time_label(growth.since_ns));
    };
    out(fmt::format("{}  {}\n", line("verdict", "growth", "(95%)", "live", "samples", "since"),
                    subject_heading(report)));
    write_rows(report, top, cells, out);
}

}  // namespace heapsnoop::render
