#include "render/html/html.h"

#include <set>

#include "analysis/compare/comparison.h"
#include "analysis/ranges/ranges.h"
#include "analysis/views/collection_log.h"
#include "analysis/views/leaks.h"
#include "analysis/views/lifetimes.h"
#include "analysis/views/timeline.h"
#include "render/html/page_data.h"
#include "render/html/page_rows.h"
#include "render/html/page_selection.h"
#include "render/labels.h"
#include "render/memory/growth_text.h"
#include "render/notes/advice.h"
#include "render/notes/ending.h"
#include "render/notes/findings.h"
#include "render/retention/retention_html.h"
#include "render/views/view_output.h"
#include "render/words.h"

namespace heapsnoop::render {
namespace {

using analysis::Report;

/// So many of each view's first sites get histograms of their own.
constexpr size_t kDetailedSites = 200;

std::vector<int64_t> page_amounts(std::span<const double> amounts) { return page_column(amounts, std::identity()); }

/// 0 stands for no bound.
auto page_bounds(std::span<const uint64_t> bounds) {
    return std::views::transform(bounds, [](uint64_t bound) { return bound == analysis::kForever ? 0 : bound; });
}

auto page_lifetimes(const analysis::Lifetimes::Row& parts) {
    return [&parts](JsonWriter& json) {
        json.member("time", page_amounts(parts.lifetime)).member("age", page_amounts(parts.age_at_death));
    };
}

void write_page_cells(JsonWriter& json, const analysis::ViewTallies& stacks, uint64_t slot_ns) {
    const analysis::CellTable table = stacks.profile.kept<analysis::Ranges>().cells(stacks, slot_ns);
    json.member("isThinned", table.is_thinned()).array("cells", [&] {
        for (const analysis::Cell& cell : table.cells()) {
            json.value(cell.row).value(analysis::rounded(cell.bytes)).value(page_objects(cell.objects));
            json.value(cell.samples).value(cell.span.first).value(cell.span.since).value(cell.span.until);
        }
    });
}

/// Returns its first sites. The tallies of a view are large, so those of only one exist at a time.
Report write_page_view(JsonWriter& json, const analysis::SiteAndStackProfile& profiles, const analysis::View& view,
                       const PageGroupings& groupings) {
    json.member("name", view.word);
    analysis::ViewTallies tallies(profiles.sites, view);
    {
        const analysis::ViewTallies stacks(profiles.stacks, view);
        write_page_weights(json, stacks);
        write_page_cells(json, stacks, profiles.sites.kept<analysis::Timeline>().slot_ns());
        json.object("groupRows", [&] { groupings.write_rows(json, stacks, tallies); });
    }
    write_page_site_rows(json, tallies);
    Report sites(std::move(tallies), analysis::Measure::kBytes, kDetailedSites);
    const auto missing = missing_evidence(sites);
    json.member("total", page_interval(sites.total.bytes)).member("missing", printable(missing ? missing->text : ""));
    json.array("notes", [&] {
        for (const Note& note : notes_for(sites)) {
            if (note.kind != "has_off_heap") json.value(printable(note.text));  // the page has a switch for that
        }
    });
    return sites;
}

void write_page_leaks(JsonWriter& json, const Report& leaks) {
    const analysis::LeakFindings& found = findings_of(leaks);
    json.objects("leaks", found.findings, [&](const analysis::Finding& finding) {
        const bool is_group = finding.scope > analysis::Scope::kLine;
        json.member("site", finding.row).member("doubt", advice_for(finding.doubt, leaks.history));
        json.member("group", printable(is_group ? finding_label(finding, leaks.profile) : ""));
        json.member("rate", page_interval(finding.bytes_per_s))
            .member("bytes", analysis::rounded(finding.live.bytes()));
        json.member("sinceNs", finding.since_ns).member("isGrowing", is_growing(finding.doubt));
    });
    json.member("leastLeak", found.least_bytes).member("heapChange", describe_heap_change(found, leaks.history));
    const analysis::Verdict verdict = allowing_for_a_cut(decide_on(found, leaks.profile), leaks.profile);
    json.member("hasNoLeak", verdict.result == analysis::Verdict::Result::kPass);
}

/// Of the sites that are first in any of the views.
void write_page_details(JsonWriter& json, const analysis::Profile& sites, const std::deque<Report>& views) {
    std::set<uint32_t> rows;
    for (const Report& view : views) {
        for (const Report::Row& row : view.rows) rows.insert(row.index);
    }
    json.objects("details", rows, [&](uint32_t row) {
        json.member("site", row).member("lifetimes", page_lifetimes(sites.kept<analysis::Lifetimes>().row(row)));
    });
}

void write_page_flow(JsonWriter& json, const analysis::Flow& flow) {
    json.array("spaces", [&] {
        for (size_t space = 0; space < analysis::kSpaces; ++space)
            json.value(word_for(static_cast<events::Space>(space), kSpaceWords));
    });
    json.member("born", page_amounts(flow.born)).member("moved", std::views::transform(flow.moved, page_amounts));
    json.member("freed", page_amounts(flow.freed));
}

void write_page_jvm(JsonWriter& json, const Report& report) {
    const events::Start& start = report.history.start;
    const EndingText ending = describe_ending(report);
    json.member("main", printable(start.main.empty() ? "JVM" : start.main)).member("pid", start.pid);
    json.member("version", printable(start.java_version)).member("collector", word_for(start.collector, kCollectors));
    json.member("startUnixMs", start.unix_time_ns / 1'000'000).member("heapMax", start.heap_max_bytes);
    json.member("heapUsed", report.history.last_gauges.heap_used_bytes).member("predating", report.predating_bytes());
    json.member("isOffHeap", report.history.is_off_heap);
    json.objects("flags", analysis::flags_of(start), [&](const analysis::JvmFlag& flag) {
        json.member("text", printable(flag.name + "=" + flag.value)).member("isErgonomic", flag.is_ergonomic);
    });
    json.member("ending", printable(ending.is_routine ? "" : ending.text));
}

void write_page_report(PageWriter& json, const analysis::SiteAndStackProfile& profiles, const analysis::View& view,
                       analysis::Measure sort) {
    const analysis::Profile& sites = profiles.sites;
    write_page_tree(json, profiles.stacks);
    const PageGroupings groupings(profiles);
    groupings.write(json);
    std::deque<Report> views;
    json.array("views", [&] {
        for (const ViewOutput* output : kViews) {
            const bool applies = !sites.history().is_off_heap || output->view != analysis::View::kGc;
            if (output->is_on_page && applies)
                json.object([&] { views.push_back(write_page_view(json, profiles, output->view, groupings)); });
        }
    });
    json.object("jvm", [&] { write_page_jvm(json, views.front()); });
    json.member("view", view.word).member("measure", word_for(sort, kMeasures));
    write_page_selection(json, sites);
    write_page_leaks(json, *std::ranges::find(views, analysis::View::kLeaks, &Report::view));
    if (const auto& search = sites.history().search) write_page_search(json, *search, sites.grouper(), kAllRows);
    write_page_details(json, sites, views);
    write_page_timeline(json, sites);
    write_page_outside(json, views.front());
    json.member("lifetimes", page_lifetimes(analysis::LifetimeTable(sites).total().parts));
    json.member("timeBoundsNs", page_bounds(analysis::kLifetimeBoundsNs))
        .member("ageBounds", page_bounds(analysis::kAgeBounds));
    json.object("flow", [&] { write_page_flow(json, sites.kept<analysis::Lifetimes>().flow()); });
}

}  // namespace

std::unique_ptr<analysis::SiteAndStackProfile> make_page_profiles(const std::vector<std::string>& app_packages,
                                                                  const analysis::Selection& selection) {
    using analysis::kKeep, analysis::CollectionLog, analysis::Lifetimes, analysis::Timeline;
    analysis::Details of_stacks{kKeep<CollectionLog, CollectionLog::Depth::kTotals>};
    for (const ViewOutput* output : kViews) {
        if (output->is_on_page && output->view.detail) of_stacks.push_back(*output->view.detail);
    }
    analysis::Details of_sites = of_stacks;
    of_sites.insert(of_sites.end(),
                    {kKeep<Lifetimes, Lifetimes::Depth::kHistograms>, kKeep<Timeline, Timeline::Depth::kTotals>});
    of_stacks.push_back(kKeep<analysis::Ranges>);
    auto profiles = std::make_unique<analysis::SiteAndStackProfile>(app_packages, selection, of_sites, of_stacks,
                                                                    analysis::By::kSite, /*splits_pools=*/true);
    profiles->stacks.use_second_thread();
    return profiles;
}

void write_html(const analysis::SiteAndStackProfile& profiles, const analysis::View& view, analysis::Measure sort,
                const Output& out, const analysis::SiteAndStackProfile* other_memory) {
    PageWriter::write_page(out, [&](PageWriter& json) {
        write_page_report(json, profiles, view, sort);
        if (other_memory != nullptr)
            json.object("otherMemory", [&] { write_page_report(json, *other_memory, view, sort); });
    });
}

}  // namespace heapsnoop::render
