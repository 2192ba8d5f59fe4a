#include "render/html/html.h"

#include <set>

#include "analysis/views/collection_log.h"
#include "analysis/views/leaks.h"
#include "analysis/views/lifetimes.h"
#include "analysis/views/timeline.h"
#include "render/html/page_data.h"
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

/// So many of each view's first sites get a timeline and histograms of their own.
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

void write_page_view(JsonWriter& json, const Report& sites, const analysis::Profile& stacks) {
    const auto missing = missing_evidence(sites);
    json.member("name", sites.view.word).member("missing", printable(missing ? missing->text : ""));
    json.array("notes", [&] {
        for (const Note& note : notes_for(sites)) json.value(printable(note.text));
    });
    json.member("total", page_interval(sites.total.bytes)).array("rows", [&] {
        for (const Report::Row& row : sites.rows) {
            const analysis::Estimate& amount = sites.ranking_amount(row);
            if (amount.samples == 0) continue;
            json.array([&] {
                json.value(row.index).value(page_interval(amount.bytes)).value(page_interval(amount.objects));
                json.value(amount.samples).value(&amount == &row.part ? 0 : row.part.bytes.estimate);
            });
        }
    });
    write_page_weights(json, {stacks, sites.view, sites.sort});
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
    json.member("hasNoLeak", decide_on(found, leaks.profile).result == analysis::Verdict::Result::kPass);
}

/// Of the sites that are first in any of the views.
void write_page_details(JsonWriter& json, const analysis::Profile& sites, const std::deque<Report>& views) {
    using Amounts = analysis::Timeline::Amounts;
    const auto& timeline = sites.kept<analysis::Timeline>();
    std::set<uint32_t> rows;
    for (const Report& view : views) {
        for (const Report::Row& row : first_of(view.rows, kDetailedSites)) {
            if (timeline.carried_bytes(row.index) != 0 || sites.rows()[row.index].allocated.samples() != 0)
                rows.insert(row.index);
        }
    }
    const auto write_site = [&](uint32_t row, analysis::Timeline::Series series) {
        json.object([&] {
            json.member("site", row).member("carried", analysis::rounded(timeline.carried_bytes(row)));
            json.member("allocated", page_column(series, &Amounts::allocated_bytes));
            json.member("freed", page_column(series, &Amounts::freed_bytes));
            json.member("net", page_column(series, &Amounts::net_bytes));
            json.member("lifetimes", page_lifetimes(sites.kept<analysis::Lifetimes>().row(row)));
        });
    };
    json.array("details", [&] { timeline.for_each_series(std::vector(rows.begin(), rows.end()), write_site); });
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
    json.member("isFiltered", report.profile.selection().has_patterns())
        .member("isOffHeap", report.history.is_off_heap);
    json.member("ending", printable(ending.is_routine ? "" : ending.text));
}

void write_page_report(JsonWriter& json, const analysis::SiteAndStackProfile& profiles, const analysis::View& view,
                       analysis::Measure sort) {
    const analysis::Profile& sites = profiles.sites;
    std::deque<Report> views;
    for (const ViewOutput* output : kViews) {
        const bool applies = !sites.history().is_off_heap || output->view != analysis::View::kGc;
        if (output->is_on_page && applies) views.emplace_back(sites, output->view, analysis::Measure::kBytes);
    }
    json.object("jvm", [&] { write_page_jvm(json, views.front()); });
    json.member("view", view.word).member("measure", word_for(sort, kMeasures));
    json.objects("views", views, [&](const Report& report) { write_page_view(json, report, profiles.stacks); });
    write_page_leaks(json, *std::ranges::find(views, analysis::View::kLeaks, &Report::view));
    json.array("sites", [&] {
        for (const analysis::Profile::Row& row : sites.rows()) {
            json.array([&] { json.value(row.key.place).value(printable(class_label(row.key.type, sites.names()))); });
        }
    });
    if (const auto& search = sites.history().search) write_page_search(json, *search, sites.grouper(), kAllRows);
    write_page_details(json, sites, views);
    write_page_tree(json, profiles.stacks);
    write_page_timeline(json, sites);
    write_page_outside(json, views.front());
    json.member("lifetimes", page_lifetimes(analysis::LifetimeTable(sites).total().parts));
    json.member("timeBoundsNs", page_bounds(analysis::kLifetimeBoundsNs))
        .member("ageBounds", page_bounds(analysis::kAgeBounds));
    json.object("flow", [&] { write_page_flow(json, sites.kept<analysis::Lifetimes>().flow()); });
}

}  // namespace

analysis::Details page_stack_details() {
    analysis::Details details{analysis::kKeep<analysis::CollectionLog, analysis::CollectionLog::Depth::kTotals>};
    for (const ViewOutput* output : kViews) {
        if (output->is_on_page && output->view.detail) details.push_back(*output->view.detail);
    }
    return details;
}

analysis::Details page_site_details() {
    analysis::Details details = page_stack_details();
    details.insert(details.end(), {analysis::kKeep<analysis::Lifetimes>, analysis::kKeep<analysis::Timeline>});
    return details;
}

void write_html(const analysis::SiteAndStackProfile& profiles, const analysis::View& view, analysis::Measure sort,
                const Output& out, const analysis::SiteAndStackProfile* other_memory) {
    write_page(out, [&](JsonWriter& json) {
        write_page_report(json, profiles, view, sort);
        if (other_memory != nullptr)
            json.object("otherMemory", [&] { write_page_report(json, *other_memory, view, sort); });
    });
}

}  // namespace heapsnoop::render
