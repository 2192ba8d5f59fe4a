#include "render/comparison.h"

#include <map>

#include "render/json/figures.h"
#include "render/json/names.h"

namespace heapsnoop::render {
namespace {

void write_run_members(JsonWriter& json, const analysis::Profile& profile) {
    const analysis::RunFigures run(profile);
    const events::Start& start = profile.history().start;
    json.member("main", start.main).member("java_version", start.java_version);
    json.member("collector", word_for(start.collector, kCollectors));
    json.member("heap_max_bytes", json_gauge(start.heap_max_bytes)).member("duration_ns", run.duration_ns);
    json.member("allocated_bytes", json_interval(run.allocated_bytes));
    json.member("allocated_bytes_per_second", json_interval(run.allocated_bytes_per_s));
    json.member("tlab_share", json_interval(run.in_tlab)).member("promoted_share", json_interval(run.promoted));
    json.member("promoted_bytes_per_second", json_interval(run.promoted_bytes_per_s));
    json.member("live_bytes", json_interval(run.live_bytes));
    json.member("collections", run.collections).member("paused_ns", run.paused_ns);
    json.member("median_pause_ns", run.median_pause_ns).member("longest_pause_ns", run.longest_pause_ns);
    json.member("notes", run_cautions(profile));
}

void write_changes_members(JsonWriter& json, const analysis::Changes& changes, size_t top) {
    std::map<const analysis::Names*, JsonNames> names_by_run;
    json.member("view", changes.view.word).member("by", changes.by.word).member("per", word_for(changes.per, kPers));
    json.member("compared_sites", changes.compared_sites).member("changed_sites", changes.sites.size());
    json.objects("rows", first_of(changes.sites, top), [&](const analysis::SiteChange& site) {
        JsonNames& names = names_by_run.try_emplace(site.names, *site.names).first->second;
        names.write_row_members(json, site.key, changes.by);
        json.member("before", json_interval(site.before)).member("after", json_interval(site.after));
        json.member("change", json_interval(site));
    });
}

}  // namespace

void write_comparison_json(const Comparison& comparison, size_t top, const Output& out) {
    JsonWriter json(out);
    json.object([&] {
        auto run = comparison.runs.begin();
        json.objects("runs", comparison.files,
                     [&](const std::string& file) { write_run_members(json.member("file", file), (run++)->sites); });
        json.objects("flags", comparison.flags, [&](const analysis::DifferingFlag& flag) {
            json.member("name", flag.name).member("values", flag.values).member("ergonomic", flag.is_ergonomic);
        });
        json.objects("changes", comparison.changes,
                     [&](const analysis::Changes& changes) { write_changes_members(json, changes, top); });
    });
    out("\n");
}

}  // namespace heapsnoop::render
