#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/views/peak.h"
#include "render/formats.h"
#include "render/json/rows.h"
#include "render/notes/cut_notes.h"
#include "render/notes/ending.h"
#include "render/notes/notes.h"
#include "render/words.h"

namespace heapsnoop::render {
namespace {

using analysis::Report;
using Json = nlohmann::ordered_json;

/// ASCII only, so that it is as safe on a terminal as the other formats.
std::string dump(const Json& value) { return value.dump(-1, ' ', true, Json::error_handler_t::replace); }

Json known(uint64_t gauge) { return gauge == 0 ? Json() : Json(gauge); }

Json json_of(const analysis::Estimate& estimate) { return Json::parse(estimate_json(estimate)); }

Json json_of(const events::Start& start) {
    return {{"pid", start.pid},
            {"java_version", start.java_version},
            {"main", start.main},
            {"flags", start.flags},
            {"collector", word_for(start.collector, kCollectors)},
            {"heap_max_bytes", known(start.heap_max_bytes)}};
}

Json json_of(const events::Gauges& gauges) {
    return {{"heap_used_bytes", known(gauges.heap_used_bytes)},
            {"heap_committed_bytes", known(gauges.heap_committed_bytes)},
            {"metaspace_bytes", known(gauges.metaspace_bytes)},
            {"threads", known(gauges.threads)},
            {"rss_bytes", known(gauges.rss_bytes)},
            {"cgroup_used_bytes", known(gauges.cgroup_used_bytes)},
            {"cgroup_limit_bytes", known(gauges.cgroup_limit_bytes)},
            {"cgroup_oom_kills", gauges.cgroup_oom_kills}};
}

Json json_of(const std::optional<analysis::NumberedCollection>& collection, const analysis::Names& names) {
    return collection ? Json::parse("{" + collection_members(*collection, names) + "}") : Json();
}

Json json_of(const analysis::Cuts& cuts) {
    Json json;
    for (size_t index = 0; index < analysis::kCuts; ++index) {
        const auto cut = static_cast<analysis::Cut>(index);
        json[std::string(cut_word(cut))] = {{"samples", cuts[cut].samples},
                                            {"bytes", analysis::rounded(cuts[cut].bytes)}};
    }
    return json;
}

Json quality_of(const analysis::History& history) {
    const events::Quality& quality = history.quality;
    return {{"walked_stacks", quality.walked_stacks},
            {"jvmti_stacks", quality.jvmti_stacks},
            {"failed_stacks", quality.failed_stacks},
            {"verified_stacks", quality.verified_stacks},
            {"differing_stacks", quality.differing_stacks},
            {"thinned_samples", quality.thinned_samples},
            {"evicted_samples", history.evicted_samples},
            {"lost_samples", quality.lost_samples},
            {"lost_bytes", quality.lost_bytes},
            {"lost_live_bytes", quality.lost_live_bytes}};
}

Json ending_of(const Report& report) {
    const analysis::History& history = report.history;
    const EndingText ending = describe_ending(report);
    Json out_of_memory;
    if (history.out_of_memory_errors != 0) {
        out_of_memory = {{"count", history.out_of_memory_errors},
                         {"time_ns", history.first_out_of_memory.time_ns},
                         {"reason", report.names.texts[history.first_out_of_memory.reason]}};
    }
    return {{"kind", ending.kind},
            {"code", history.end ? history.end->code : 0},
            {"time_ns", history.end ? history.end->time_ns : history.duration_ns},
            {"text", ending.text},
            {"out_of_memory", out_of_memory}};
}

Json all_but_rows(const Report& report) {
    const analysis::History& history = report.history;
    Json json;
    json["jvm"] = json_of(history.start);
    json["recording"] = {{"start_unix_ns", history.start.unix_time_ns},
                         {"duration_ns", history.duration_ns},
                         {"segment_ns", history.start.segment_ns},
                         {"interval_bytes", history.start.interval_bytes},
                         {"liveness", word_for(history.start.liveness, kLivenesses)}};
    json["view"] = word_for(report.view, kViews);
    json["by"] = word_for(report.by(), kGroupings);
    json["sort"] = word_for(report.sort, kMeasures);
    json["range"] = {{"from_ns", report.profile.begin_ns()}, {"to_ns", report.profile.end_ns()}};
    if (report.view == analysis::View::kPeak) json["peak"] = json_of(report.profile.peak().collection(), report.names);
    json["total"] = json_of(report.total);
    json["live"] = {{"confirmed", json_of(report.confirmed)},
                    {"unchecked", json_of(report.unchecked)},
                    {"unexamined", json_of(report.unexamined)}};
    json["collections"] = {{"count", history.collections},
                           {"basis", json_of(history.young_basis, report.names)},
                           {"old_basis", json_of(history.old_basis, report.names)}};
    json["allocation"] = {{"sampled", json_of(history.allocated.estimate())},
                          {"jvm_bytes", known(history.last_gauges.allocated_bytes)},
                          {"sampled_at_count", json_of(history.counted.estimate())}};
    json["heap"] = {
        {"used_at_start_bytes", known(history.first_gauges.heap_used_bytes)},
        {"used_at_end_bytes", known(history.last_gauges.heap_used_bytes)},
        {"predating_bytes", history.last_gauges.heap_used_bytes == 0 ? Json() : Json(report.predating_bytes())}};
    json["gauges"] = {{"first", json_of(history.first_gauges)}, {"last", json_of(history.last_gauges)}};
    json["outside_heap_growth_bytes"] = report.outside_heap_growth_bytes();
    json["quality"] = quality_of(history);
    json["cut"] = json_of(history.cuts);
    json["ending"] = ending_of(report);
    json["notes"] = Json::array();
    for (const Note& note : notes_for(report)) json["notes"].push_back({{"kind", note.kind}, {"text", note.text}});
    json["row_count"] = report.rows.size();
    return json;
}

}  // namespace

std::string json_text(const std::string& text) {
    const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\'; };
    return std::ranges::all_of(text, is_plain) ? '"' + text + '"' : dump(text);
}

void write_json(const Report& report, size_t top, const Output& out) {
    out("{\n");
    const Json document = all_but_rows(report);
    for (const auto& [name, value] : document.items()) out(fmt::format("\"{}\":{},\n", name, dump(value)));
    write_json_rows(report, top, out);
    out("}\n");
}

}  // namespace heapsnoop::render
