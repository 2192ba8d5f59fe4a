#include "render/html/html.h"

#include <fmt/core.h>

#include <set>

#include "analysis/views/lifetimes.h"
#include "analysis/views/timeline.h"
#include "render/html/page_data.h"
#include "render/labels.h"
#include "render/notes/ending.h"
#include "render/notes/notes.h"
#include "render/words.h"

namespace heapsnoop::render {
namespace {

using analysis::Report;
using analysis::View;

constexpr View kPageViews[] = {View::kLive, View::kAlloc, View::kGarbage, View::kPeak, View::kLeaks, View::kGc};
/// So many of each view's first sites get a timeline and histograms of their own.
constexpr size_t kDetailedSites = 200;

std::string page_amounts(const auto& amounts) { return page_column(amounts, std::identity()); }

std::string page_site_row(const Report::Row& row, View view) {
    const analysis::Estimate& amount = view == View::kGc ? row.promoted : row.estimate;
    if (amount.samples == 0) return "";
    return concat('[', row.index, ',', page_interval(amount.bytes), ',', page_interval(amount.objects), ',',
                  amount.samples, ',', row.unchecked.bytes.estimate, ']');
}

std::string page_view(const Report& sites, const analysis::Profile& stacks) {
    const auto missing = missing_evidence(sites);
    const auto note_json = [](const Note& note) { return page_text(note.text); };
    return json_object(
        {{"name", page_text(word_for(sites.view, kViews))},
         {"missing", page_text(missing ? missing->text : "")},
         {"notes", json_list(notes_for(sites), note_json)},
         {"total", page_interval(sites.total.bytes)},
         {"rows", json_list(sites.rows, [&](const Report::Row& row) { return page_site_row(row, sites.view); })},
         {"weights", page_weights({stacks, sites.view, sites.sort})}});
}

std::string page_leak(const Report::Row& row) {
    const bool is_leak = row.growth.doubt == analysis::Doubt::kNone;
    return json_object({{"site", std::to_string(row.index)},
                        {"doubt", page_text(is_leak ? "" : advice_for(row.growth.doubt))},
                        {"rate", page_interval(row.growth.bytes_per_s)},
                        {"bytes", std::to_string(row.estimate.bytes.estimate)},
                        {"sinceNs", std::to_string(row.growth.since_ns)}});
}

std::string page_lifetimes(const analysis::Lifetimes::Row& parts) {
    return json_object({{"time", page_amounts(parts.lifetime)}, {"age", page_amounts(parts.age_at_death)}});
}

std::string page_details(const analysis::Profile& sites, const std::vector<uint32_t>& rows) {
    using Amounts = analysis::Timeline::Amounts;
    std::string json = "[";
    sites.timeline().for_each_series(rows, [&](uint32_t row, analysis::Timeline::Series series) {
        append_item(json,
                    json_object({{"site", std::to_string(row)},
                                 {"carried", std::to_string(analysis::rounded(sites.timeline().carried_bytes(row)))},
                                 {"allocated", page_column(series, &Amounts::allocated_bytes)},
                                 {"freed", page_column(series, &Amounts::freed_bytes)},
                                 {"net", page_column(series, &Amounts::net_bytes)},
                                 {"lifetimes", page_lifetimes(sites.lifetimes().row(row))}}));
    });
    return json + "]";
}

std::string page_flow(const analysis::Flow& flow) {
    std::vector<std::string> spaces;
    for (size_t space = 0; space < analysis::kSpaces; ++space) {
        spaces.emplace_back(word_for(static_cast<events::Space>(space), kSpaceWords));
    }
    return json_object({{"spaces", json_list(spaces, page_text)},
                        {"born", page_amounts(flow.born)},
                        {"moved", json_list(flow.moved, page_amounts<analysis::Flow::BySpace>)},
                        {"freed", page_amounts(flow.freed)}});
}

std::string page_jvm(const Report& report) {
    const events::Start& start = report.history.start;
    const EndingText ending = describe_ending(report);
    return json_object({{"main", page_text(start.main.empty() ? "JVM" : start.main)},
                        {"pid", std::to_string(start.pid)},
                        {"version", page_text(start.java_version)},
                        {"collector", page_text(word_for(start.collector, kCollectors))},
                        {"startUnixMs", std::to_string(start.unix_time_ns / 1'000'000)},
                        {"heapMax", std::to_string(start.heap_max_bytes)},
                        {"heapUsed", std::to_string(report.history.last_gauges.heap_used_bytes)},
                        {"predating", std::to_string(report.predating_bytes())},
                        {"isFiltered", fmt::format("{}", report.profile.selection().has_patterns())},
                        {"ending", page_text(ending.is_routine ? "" : ending.text)}});
}

}  // namespace

void write_html(const analysis::SiteAndStackProfile& survey, View view, analysis::Measure sort, const Output& out) {
    const analysis::Profile& sites = survey.sites;
    std::set<uint32_t> detailed;
    std::string jvm;
    std::string leaks;
    std::string views = json_list(kPageViews, [&](View each) {
        const Report report(sites, each, analysis::Measure::kBytes);
        for (const Report::Row& row : first_rows(report, kDetailedSites)) {
            const bool was_carried = sites.timeline().carried_bytes(row.index) != 0;
            if (was_carried || sites.rows()[row.index].allocated.samples() != 0) detailed.insert(row.index);
        }
        if (each == View::kLive) jvm = page_jvm(report);
        if (each == View::kLeaks) leaks = json_list(report.rows, page_leak);
        return page_view(report, survey.stacks);
    });
    const auto site_json = [&](const analysis::Profile::Row& row) {
        return concat('[', row.key.place, ',', page_text(class_label(row.key.type, sites.names())), ']');
    };
    const auto bound_json = [](uint64_t bound) { return bound == analysis::kForever ? "0" : std::to_string(bound); };
    write_page(json_object({{"jvm", jvm},
                            {"view", page_text(word_for(view, kViews))},
                            {"measure", page_text(word_for(sort, kMeasures))},
                            {"views", std::move(views)},
                            {"leaks", leaks},
                            {"leastLeak", std::to_string(analysis::least_leak_bytes(sites.live_blindness()))},
                            {"sites", json_list(sites.rows(), site_json)},
                            {"details", page_details(sites, {detailed.begin(), detailed.end()})},
                            {"tree", page_tree(survey.stacks)},
                            {"timeline", page_timeline(sites)},
                            {"lifetimes", page_lifetimes(analysis::LifetimeTable(sites).total().parts)},
                            {"timeBoundsNs", json_list(analysis::kLifetimeBoundsNs, bound_json)},
                            {"ageBounds", json_list(analysis::kAgeBounds, bound_json)},
                            {"flow", page_flow(sites.lifetimes().flow())}}),
               out);
}

}  // namespace heapsnoop::render
