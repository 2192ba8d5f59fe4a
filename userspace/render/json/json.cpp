#include "render/formats.h"
#include "render/memory/growth_text.h"
#include "render/memory/parts.h"
#include "render/notes/cut_notes.h"
#include "render/notes/ending.h"
#include "render/retention/retention.h"
#include "render/views/view_output.h"
#include "render/words.h"

namespace heapsnoop::render {
namespace {

void write_recording_members(JsonWriter& json, const analysis::History& history) {
    const events::Start& start = history.start;
    json.object("jvm", [&] {
        json.member("pid", start.pid).member("java_version", start.java_version).member("main", start.main);
        json.member("flags", start.flags).member("collector", word_for(start.collector, kCollectors));
        json.member("heap_max_bytes", json_gauge(start.heap_max_bytes));
        json.member("ergonomic_flags", start.ergonomic_flags);
    });
    json.object("recording", [&] {
        json.member("start_unix_ns", start.unix_time_ns).member("duration_ns", history.duration_ns);
        json.member("segment_ns", start.segment_ns).member("interval_bytes", start.interval_bytes);
        json.member("effective_interval_bytes", history.effective_interval_bytes());
        json.member("has_off_heap", start.off_heap_interval_bytes != 0);
        json.member("liveness", word_for(start.liveness, kLivenesses));
    });
}

void write_total_members(ReportJson& json) {
    const analysis::Report& report = json.report;
    const analysis::History& history = report.history;
    json.member("total", json_estimate(report.total));
    json.object("live", [&] {
        json.member("confirmed", json_estimate(report.confirmed)).member("unchecked", json_estimate(report.unchecked));
        json.member("unexamined", json_estimate(report.unexamined));
    });
    json.object("collections", [&] {
        json.member("count", history.collections);
        json.collection("basis", history.is_off_heap ? std::nullopt : history.young_basis);
        json.collection("old_basis", history.is_off_heap ? std::nullopt : history.old_basis);
    });
    json.object("allocation", [&] {
        json.member("sampled", json_estimate(history.allocated.estimate()));
        json.member("jvm_bytes", json_gauge(history.last_gauges.allocated_bytes));
        json.member("sampled_at_count", json_estimate(history.counted.estimate()));
    });
}

auto json_gauges(const events::Gauges& gauges) {
    return [&gauges](JsonWriter& json) { write_gauge_members(json, gauges); };
}

void write_memory_members(JsonWriter& json, const analysis::Report& report) {
    const events::Gauges &first = report.history.first_gauges, &last = report.history.last_gauges;
    json.object("heap", [&] {
        json.member("used_at_start_bytes", json_gauge(first.heap_used_bytes));
        json.member("used_at_end_bytes", json_gauge(last.heap_used_bytes));
        json.member("predating_bytes",
                    last.heap_used_bytes == 0 ? std::nullopt : std::optional(report.predating_bytes()));
    });
    json.object("gauges", [&] { json.member("first", json_gauges(first)).member("last", json_gauges(last)); });
    write_outside_members(json, report);
}

void write_quality_members(JsonWriter& json, const analysis::History& history) {
    const events::Quality& quality = history.quality;
    json.object("quality", [&] {
        json.member("walked_stacks", quality.walked_stacks).member("jvmti_stacks", quality.jvmti_stacks);
        json.member("failed_stacks", quality.failed_stacks).member("verified_stacks", quality.verified_stacks);
        json.member("differing_stacks", quality.differing_stacks).member("thinned_samples", quality.thinned_samples);
        json.member("evicted_samples", history.evicted_samples).member("lost_samples", quality.lost_samples);
        json.member("lost_bytes", quality.lost_bytes).member("lost_live_bytes", quality.lost_live_bytes);
    });
    json.object("cut", [&] {
        for (size_t index = 0; index < analysis::kCuts; ++index) {
            const auto cut = static_cast<analysis::Cut>(index);
            json.object(cut_word(cut), [&] {
                json.member("samples", history.cuts[cut].samples)
                    .member("bytes", analysis::rounded(history.cuts[cut].bytes));
            });
        }
    });
}

void write_ending_members(JsonWriter& json, const analysis::Report& report) {
    const analysis::History& history = report.history;
    const EndingText ending = describe_ending(report);
    const auto out_of_memory = [&](JsonWriter&) {
        json.member("count", history.out_of_memory_errors).member("time_ns", history.first_out_of_memory.time_ns);
        json.member("reason", report.names.texts[history.first_out_of_memory.reason]);
    };
    json.member("kind", ending.kind).member("code", history.end ? history.end->code : 0);
    json.member("time_ns", history.end ? history.end->time_ns : history.duration_ns).member("text", ending.text);
    json.member("out_of_memory", history.out_of_memory_errors == 0 ? std::nullopt : std::optional(out_of_memory));
}

void write_search_member(JsonWriter& json, const std::optional<events::Retention>& search, size_t top) {
    if (!search) {
        json.member("search", nullptr);
        return;
    }
    json.object("search", [&] { write_retention_members(json.member("time_ns", search->time_ns), *search, top); });
}

}  // namespace

void write_json(const analysis::Report& report, size_t top, const Output& out) {
    const ViewOutput& view = output_of(report.view);
    ReportJson json(report, out);
    const auto write_row = [&](const analysis::Report::Row& row) {
        json.row_members(row.key, row.estimate);
        view.write_row_members(json, row);
    };
    const auto write_members = [&] {
        write_recording_members(json, report.history);
        json.member("view", report.view.word)
            .member("by", report.by().word)
            .member("sort", word_for(report.sort, kMeasures));
        json.member("off_heap", report.history.is_off_heap).object("range", [&] {
            json.member("from_ns", report.profile.begin_ns()).member("to_ns", report.profile.end_ns());
        });
        write_total_members(json);
        write_memory_members(json, report);
        write_quality_members(json, report.history);
        json.object("ending", [&] { write_ending_members(json, report); });
        json.objects("notes", notes_for(report),
                     [&](const Note& note) { json.member("kind", note.kind).member("text", note.text); });
        write_search_member(json, report.history.search, top);
        json.member("row_count", report.rows.size());
        view.write_members(json);
        json.objects("rows", first_of(report.rows, top), write_row, JsonWriter::Layout::kLinePerItem);
    };
    json.object(write_members, JsonWriter::Layout::kLinePerItem);
    out("\n");
}

}  // namespace heapsnoop::render
