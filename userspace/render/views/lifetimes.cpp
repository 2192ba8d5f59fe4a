#include <fmt/core.h>

#include "analysis/views/lifetimes.h"
#include "render/labels.h"
#include "render/views/view_output.h"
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

std::string births(const analysis::Flow::BySpace& born) {
    std::vector<std::string> parts;
    for (const auto& [word, space] : kSpaceWords) {
        const uint64_t bytes = analysis::rounded(born[static_cast<size_t>(space)]);
        if (bytes != 0) parts.push_back(fmt::format("{} {}", word, format_bytes(bytes)));
    }
    return join(parts, ", ");
}

void write_lifetimes_table(const analysis::Report& report, size_t top, const Output& out) {
    out(title(report));
    if (report.rows.empty()) return;

    const analysis::LifetimeTable& table = lifetimes_of(report);
    const bool is_off_heap = report.history.is_off_heap;
    const auto line = [is_off_heap](const auto&... cells) {
        if (is_off_heap) return fmt::format("{0:>9} {1:<11} {2:>7} {6:>5} {7:>8} {8:>8}", cells...);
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
    out(is_off_heap ? fmt::format("{:>53}\n", "age when freed")
                    : fmt::format("{:>35} {:>5} {:>32} {:>13}\n", "in", "died", "age when freed", "GCs survived"));
    out(fmt::format(
        "{}  {}\n",
        line("bytes", "(95%)", "samples", "TLAB", "young", "promoted", "freed", "median", "90%", "median", "90%"),
        report.by().heading));
    write_rows(report, top, cells, out);

    if (is_off_heap) return;
    const analysis::LifetimeSummary total = table.total();
    out("\n");
    out(paragraph("In all", fmt::format("Born in a TLAB: {}. Died young: {}. Promoted: {}. Born in each space: {}.",
                                        share_label(total.in_tlab), share_label(total.died_young),
                                        share_label(total.promoted), births(total.parts.born))));
    out(paragraph("Columns",
                  "A TLAB is a thread's own buffer for new objects. Died young and promoted are shares of what a "
                  "collection has examined. Age and GCs survived are of the freed objects only, as their median and "
                  "90th percentile. ? is unknown."));
}

/// With the digits of a float, which are plenty.
auto json_share(const std::optional<analysis::Share>& share) {
    struct Brief {
        float estimate, low, high;
    };
    const auto brief = [](double fraction) { return static_cast<float>(fraction); };
    return json_interval(share ? std::optional(Brief{brief(share->estimate), brief(share->low), brief(share->high)})
                               : std::nullopt);
}

auto json_spaces(const analysis::Flow::BySpace& by_space) {
    return [&by_space](JsonWriter& json) {
        for (const auto& [word, space] : kSpaceWords) {
            const uint64_t bytes = analysis::rounded(by_space[static_cast<size_t>(space)]);
            if (bytes != 0) json.member(word, bytes);
        }
    };
}

void write_histogram(JsonWriter& json, JsonWriter::Name name, std::span<const double> histogram,
                     std::span<const uint64_t> bounds) {
    json.array(name, [&] {
        for (size_t index = 0; index < histogram.size(); ++index) {
            if (histogram[index] == 0) continue;
            const auto up_to = bounds[index] == analysis::kForever ? std::nullopt : std::optional(bounds[index]);
            json.object([&] { json.member("up_to", up_to).member("bytes", analysis::rounded(histogram[index])); });
        }
    });
}

void write_summary_members(JsonWriter& json, const analysis::LifetimeSummary& summary) {
    json.member("tlab_share", json_share(summary.in_tlab)).member("died_young_share", json_share(summary.died_young));
    json.member("promoted_share", json_share(summary.promoted)).member("freed", json_estimate(summary.freed));
    json.member("born_bytes", json_spaces(summary.parts.born));
    write_histogram(json, "lifetime_ns", summary.parts.lifetime, kLifetimeBoundsNs);
    write_histogram(json, "age_at_death", summary.parts.age_at_death, kAgeBounds);
    write_histogram(json, "age_at_promotion", summary.parts.age_at_promotion, kAgeBounds);
}

void write_lifetimes_members(ReportJson& json) {
    const analysis::Flow& flow = json.report.profile.kept<analysis::Lifetimes>().flow();
    json.object("lifetimes", [&] { write_summary_members(json, lifetimes_of(json.report).total()); });
    json.object("flow", [&] {
        json.member("born", json_spaces(flow.born)).object("moved", [&] {
            for (const auto& [word, space] : kSpaceWords) {
                const analysis::Flow::BySpace& targets = flow.moved[static_cast<size_t>(space)];
                if (std::ranges::max(targets) != 0) json.member(word, json_spaces(targets));
            }
        });
        json.member("freed", json_spaces(flow.freed));
    });
}

void write_lifetime_row_members(ReportJson& json, const analysis::Report::Row& row) {
    write_summary_members(json, lifetimes_of(json.report).of(row.index));
}

void collapse_by_fate(const analysis::Report& report, const analysis::Report::Row& row, const PartVisitor& visit) {
    const analysis::Lifetimes::Row parts = lifetimes_of(report).parts_of(row.index);
    visit("[died young]", parts.died_young.estimate());
    visit("[promoted]", parts.promoted.estimate());
    visit("[other]", report.profile.rows()[row.index].allocated.without(parts.died_young + parts.promoted).estimate());
}

}  // namespace

constinit const ViewOutput kLifetimesOutput{
    .view = analysis::View::kLifetimes,
    .detail = analysis::kKeep<analysis::Lifetimes>,
    .without_deaths = ViewOutput::WithoutDeaths::kPart,
    .title = "Allocated",
    .write_table = write_lifetimes_table,
    .write_members = write_lifetimes_members,
    .write_row_members = write_lifetime_row_members,
    .collapse = collapse_by_fate,
};

}  // namespace heapsnoop::render
