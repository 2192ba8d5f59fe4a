#include <fmt/core.h>

#include "analysis/views/lifetimes.h"
#include "render/labels.h"
#include "render/text/table.h"
#include "render/words.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::kAgeBounds;
using analysis::kLifetimeBoundsNs;

std::string share_cell(const std::optional<analysis::Share>& share) { return share ? percent(share->estimate) : "?"; }

std::string lifetime_cell(const analysis::LifetimeHistogram& histogram, double fraction) {
    const auto bucket = analysis::quantile_bucket(histogram, fraction);
    if (!bucket) return "-";
    if (kLifetimeBoundsNs[*bucket] == analysis::kForever) return ">" + time_label(kLifetimeBoundsNs[*bucket - 1]);
    return "<" + time_label(kLifetimeBoundsNs[*bucket]);
}

std::string age_cell(const analysis::AgeHistogram& histogram, double fraction) {
    const auto bucket = analysis::quantile_bucket(histogram, fraction);
    if (!bucket) return "-";
    const uint64_t most = kAgeBounds[*bucket];
    if (most == *bucket) return std::to_string(most);
    const uint64_t least = kAgeBounds[*bucket - 1] + 1;
    return most == analysis::kForever ? fmt::format("{}+", least) : fmt::format("{}-{}", least, most);
}

std::string share_phrase(const std::optional<analysis::Share>& share) {
    if (!share) return "unknown";
    return fmt::format("{:.1f}% ({:.1f} to {:.1f})", 100 * share->estimate, 100 * share->low, 100 * share->high);
}

std::string births(const analysis::Flow::BySpace& born) {
    std::vector<std::string> parts;
    for (const auto& [word, space] : kSpaceWords) {
        const uint64_t bytes = analysis::rounded(born[static_cast<size_t>(space)]);
        if (bytes != 0) parts.push_back(fmt::format("{} {}", word, format_bytes(bytes)));
    }
    return join(parts, ", ");
}

}  // namespace

void write_lifetimes_table(const analysis::Report& report, size_t top, const Output& out) {
    out(title(report));
    if (report.rows.empty()) return;

    const analysis::LifetimeTable table(report.profile);
    const auto line = [](const auto&... cells) {
        return fmt::format("{:>9} {:<11} {:>7} {:>5} {:>5} {:>8} {:>5} {:>8} {:>8} {:>6} {:>6}", cells...);
    };
    const auto cells = [&](const analysis::Report::Row& row) {
        const analysis::LifetimeSummary summary = table.of(row.index);
        const analysis::Interval& bytes = row.estimate.bytes;
        const bool knows_deaths = report.history.start.liveness == events::Liveness::kTracked;
        return line(
            format_bytes(bytes.estimate), error_bar(bytes), row.estimate.samples, share_cell(summary.in_tlab),
            share_cell(summary.died_young), share_cell(summary.promoted),
            knows_deaths ? percent(std::min(summary.freed.bytes.estimate, bytes.estimate), bytes.estimate) : "?",
            lifetime_cell(summary.parts.lifetime, 0.5), lifetime_cell(summary.parts.lifetime, 0.9),
            age_cell(summary.parts.age_at_death, 0.5), age_cell(summary.parts.age_at_death, 0.9));
    };
    out(fmt::format("{:>35} {:>5} {:>32} {:>13}\n", "in", "died", "the freed lived", "GCs survived"));
    out(fmt::format(
        "{}  {}\n",
        line("bytes", "(95%)", "samples", "TLAB", "young", "promoted", "freed", "median", "90%", "median", "90%"),
        subject_heading(report)));
    write_rows(report, top, cells, out);

    const analysis::LifetimeSummary total = table.total();
    out("\n");
    out(paragraph("In all", fmt::format("Born in a TLAB: {}. Died young: {}. Promoted: {}. By space of birth: {}.",
                                        share_phrase(total.in_tlab), share_phrase(total.died_young),
                                        share_phrase(total.promoted), births(total.parts.born))));
}

}  // namespace heapsnoop::render
