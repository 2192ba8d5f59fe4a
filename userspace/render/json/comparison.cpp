#include <map>

#include "render/comparison.h"
#include "render/json/json_parts.h"
#include "render/json/names.h"

namespace heapsnoop::render {
namespace {

std::string bounded_json(const auto& figure) {
    std::string json;
    append_interval(json, figure);
    return json;
}

std::string bounded_or_null(const auto& figure) { return figure ? bounded_json(*figure) : "null"; }

std::string run_json(const std::string& file, const analysis::Profile& profile) {
    const analysis::RunFigures run(profile);
    const events::Start& start = profile.history().start;
    return json_object({{"file", json_text(file)},
                        {"main", json_text(start.main)},
                        {"java_version", json_text(start.java_version)},
                        {"collector", json_text(std::string(word_for(start.collector, kCollectors)))},
                        {"heap_max_bytes", start.heap_max_bytes == 0 ? "null" : std::to_string(start.heap_max_bytes)},
                        {"duration_ns", std::to_string(run.duration_ns)},
                        {"allocated_bytes", bounded_json(run.allocated_bytes)},
                        {"allocated_bytes_per_second", bounded_json(run.allocated_bytes_per_s)},
                        {"tlab_share", bounded_or_null(run.in_tlab)},
                        {"promoted_share", bounded_or_null(run.promoted)},
                        {"promoted_bytes_per_second", bounded_or_null(run.promoted_bytes_per_s)},
                        {"live_bytes", bounded_or_null(run.live_bytes)},
                        {"collections", std::to_string(run.collections)},
                        {"paused_ns", std::to_string(run.paused_ns)},
                        {"median_pause_ns", std::to_string(run.median_pause_ns)},
                        {"longest_pause_ns", std::to_string(run.longest_pause_ns)},
                        {"notes", json_list(run_cautions(profile), json_text)}});
}

std::string flag_json(const analysis::DifferingFlag& flag) {
    const auto value_json = [](const auto& value) { return value ? json_text(*value) : "null"; };
    return json_object({{"name", json_text(flag.name)}, {"values", json_list(flag.values, value_json)}});
}

std::string site_change_json(const analysis::SiteChange& site, JsonNames& names) {
    return json_object({{"site", names.frame(site.key.place)},
                        {"class", names.text(site.key.type)},
                        {"before", bounded_json(site.before)},
                        {"after", bounded_json(site.after)},
                        {"change", bounded_json(site)}});
}

}  // namespace

void write_comparison_json(const Comparison& comparison, size_t top, const Output& out) {
    size_t run = 0;
    const auto next_run = [&](const std::string& file) { return run_json(file, comparison.runs[run++].sites); };
    std::map<const analysis::Names*, JsonNames> names;
    const auto site_json = [&](const analysis::SiteChange& site) {
        return site_change_json(site, names.try_emplace(site.names, *site.names).first->second);
    };
    const auto changes_json = [&](const analysis::Changes& changes) {
        const auto shown = std::span(changes.sites).first(std::min(top, changes.sites.size()));
        return json_object({{"view", json_text(std::string(word_for(changes.view, kViews)))},
                            {"per", json_text(std::string(word_for(changes.per, kPers)))},
                            {"compared_sites", std::to_string(changes.compared_sites)},
                            {"changed_sites", std::to_string(changes.sites.size())},
                            {"rows", json_list(shown, site_json)}});
    };
    out(json_object({{"runs", json_list(comparison.files, next_run)},
                     {"flags", json_list(comparison.flags, flag_json)},
                     {"changes", json_list(comparison.changes, changes_json)}}));
    out("\n");
}

}  // namespace heapsnoop::render
