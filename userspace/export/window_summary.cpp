#include "export/window_summary.h"

#include <map>

#include "export/escaping.h"
#include "export/name_pool.h"
#include "render/labels.h"
#include "render/pprof/pprof.h"

namespace heapsnoop::exporting {
namespace {

using analysis::UsageRow;

constexpr size_t kMaxLabelBytes = 256;

std::string label_text(std::string_view text) { return bounded_text(text, kMaxLabelBytes); }

TraceTotals with_segment(TraceTotals totals, const analysis::History& history) {
    const analysis::Estimate allocated = history.allocated.estimate();
    totals.allocated += {allocated.objects.estimate, allocated.bytes.estimate};
    totals.samples += allocated.samples;
    totals.collections += history.collections;
    totals.lost_samples += history.quality.lost_samples;
    totals.lost_bytes += history.quality.lost_bytes;
    totals.failed_stacks += history.quality.failed_stacks;
    return totals;
}

WindowProfile window_profile_of(std::vector<UsageRow> rows, WallTime start, const analysis::Profile& profile) {
    NamePool pool;
    NamePool::Importer importer(pool, profile.names());
    std::vector<events::FrameId> sites;
    sites.reserve(rows.size());
    for (UsageRow& row : rows) {
        sites.push_back(importer.frame(profile.grouper().site_of(row.key.place)));
        row.key = importer.key(row.key);
    }
    return {start, std::move(pool).release(), std::move(rows), std::move(sites)};
}

/// Sites that read the same are one, since Prometheus refuses a repeated series.
std::vector<SiteValue> largest(const std::map<analysis::RowKey, double>& values, size_t count,
                               const analysis::Names& names) {
    std::vector<std::pair<double, analysis::RowKey>> ranked;
    ranked.reserve(values.size());
    for (const auto& [key, value] : values) ranked.emplace_back(-value, key);
    std::ranges::sort(ranked);
    std::vector<SiteValue> figures;
    for (const auto& [negated, key] : std::span(ranked).first(std::min(count, ranked.size()))) {
        const SiteValue figure{label_text(render::frame_label(key.place, names)),
                               label_text(render::class_label(key.type, names)), -negated};
        const auto same = std::ranges::find_if(
            figures, [&](const SiteValue& other) { return other.site == figure.site && other.type == figure.type; });
        if (same == figures.end()) {
            figures.push_back(figure);
        } else {
            same->value += figure.value;
        }
    }
    return figures;
}

TopSites top_sites_of(const std::vector<UsageRow>& rows, std::chrono::duration<double> span, size_t count,
                      const analysis::Profile& profile) {
    uint64_t live_bytes = 0;
    std::map<analysis::RowKey, double> live, rates;
    for (const UsageRow& row : rows) {
        const analysis::RowKey site{profile.grouper().site_of(row.key.place), row.key.type};
        live_bytes += row.in_use.bytes;
        if (row.in_use.bytes != 0) live[site] += static_cast<double>(row.in_use.bytes);
        if (row.allocated.bytes != 0 && span.count() > 0) {
            rates[site] += static_cast<double>(row.allocated.bytes) / span.count();
        }
    }
    return {live_bytes, largest(live, count, profile.names()), largest(rates, count, profile.names())};
}

}  // namespace

std::vector<std::pair<std::string_view, std::string>> label_pairs(const Labels& labels) {
    std::vector<std::pair<std::string_view, std::string>> pairs{
        {"container", labels.container},     {"container_name", labels.container_name}, {"host", labels.host},
        {"namespace", labels.pod_namespace}, {"pid", std::to_string(labels.pid)},       {"pod", labels.pod},
        {"service_name", labels.service}};
    std::erase_if(pairs, [](const auto& pair) { return pair.second.empty(); });
    return pairs;
}

std::vector<UsageRow> Summarizer::Baseline::advance(std::span<const UsageRow> rows, WallTime now) {
    time = now;
    allocated.resize(rows.size());
    std::vector<UsageRow> changed;
    for (size_t index = 0; UsageRow row : rows) {
        row.allocated = row.allocated.minus(allocated[index]);
        allocated[index++] += row.allocated;
        if (row.allocated.bytes != 0 || row.in_use.bytes != 0) changed.push_back(row);
    }
    return changed;
}

WindowSummary Summarizer::summarize(const Window& window, const Needs& needs) {
    const analysis::Profile& profile = window.profile;
    if (segment_ != window.segment) {
        segment_ = window.segment;
        earlier_segments_ = totals_;
        profile_baseline_ = sites_baseline_ = {window.start};
    }
    totals_ = with_segment(earlier_segments_, profile.history());

    const Labels& labels = window.labels;
    WindowSummary summary{window.trace_id,
                          {labels.service.empty() ? "unknown_service" : label_text(labels.service),
                           label_text(labels.host), label_text(labels.container), label_text(labels.pod),
                           label_text(labels.pod_namespace), labels.pid, label_text(labels.container_name)},
                          window.traced_since,
                          window.end,
                          window.reading_time,
                          window.is_last,
                          profile.history().start,
                          profile.history().last_gauges,
                          totals_};
    summary.start.main = label_text(summary.start.main);
    summary.start.java_version = label_text(summary.start.java_version);
    if (!needs.profile && !needs.sites) return summary;

    const auto rows = render::pprof_rows({profile, analysis::View::kLive, analysis::Measure::kBytes});
    if (needs.profile) {
        const WallTime start = std::min(profile_baseline_.time, window.end);  // the clock may have been set back
        summary.profile = window_profile_of(profile_baseline_.advance(rows, window.end), start, profile);
    }
    if (needs.sites) {
        const auto span = window.end - sites_baseline_.time;
        summary.sites = top_sites_of(sites_baseline_.advance(rows, window.end), span, needs.top_sites, profile);
    }
    return summary;
}

}  // namespace heapsnoop::exporting
