// A timeline in Chrome's trace event format, which Perfetto opens. docs/exports.md describes its tracks.
#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "analysis/views/collection_log.h"
#include "analysis/views/timeline.h"
#include "render/formats.h"
#include "render/labels.h"
#include "render/notes/ending.h"
#include "render/words.h"
#include "util/json.h"
#include "util/text.h"

namespace heapsnoop::render {
namespace {

using analysis::CollectionLog;
using analysis::rounded;

EncodedJson microseconds(uint64_t time_ns) { return {fmt::format("{}.{:03}", time_ns / 1000, time_ns % 1000)}; }

/// Viewers show a name as it is, so JSON's own escapes are not enough, and texts are made printable.
class TraceWriter {
public:
    TraceWriter(const analysis::Report& report, const Output& out)
        : report_(report),
          timeline_(report.profile.kept<analysis::Timeline>()),
          from_ns_(report.profile.begin_ns()),
          end_ns_(std::max(report.profile.end_ns(), from_ns_)),
          json_(out) {}

    void write(size_t top) {
        const events::Start& start = report_.history.start;
        const auto write_events = [&] {
            event("M", "process_name", from_ns_, [&] { argument("name", printable(start.main)); });
            event("M", "thread_name", from_ns_, [&] { argument("name", "Collections"); });
            write_collections();
            write_totals();
            write_rows(top);
            write_ending();
        };
        json_.object([&] {
            json_.member("displayTimeUnit", "ms");
            json_.object("otherData", [&] { json_.member("start_unix_ns", std::to_string(start.unix_time_ns)); });
            json_.array("traceEvents", write_events, JsonWriter::Layout::kLinePerItem);
        });
    }

private:
    void event(std::string_view phase, const auto& name, uint64_t time_ns, const auto& write_members) {
        json_.object([&] {
            json_.member("ph", phase).member("name", name).member("ts", microseconds(time_ns));
            json_.member("pid", report_.history.start.pid).member("tid", report_.history.start.pid);
            write_members();
        });
    }

    /// An event's only one.
    void argument(JsonWriter::Name name, const auto& value) {
        json_.object("args", [&] { json_.member(name, value); });
    }

    /// A viewer names the track by both `name` and `unit`.
    void counter(const auto& name, JsonWriter::Name unit, uint64_t time_ns, uint64_t value) {
        event("C", name, time_ns, [&] { argument(unit, value); });
    }

    void write_amount(JsonWriter::Name total, JsonWriter::Name largest, const CollectionLog::Amount& amount) {
        json_.member(total, amount.total.bytes.estimate);
        json_.objects(largest, amount.largest, [this](const CollectionLog::Part& part) {
            EncodedJson& label = row_labels_[part.row];
            if (label.text.empty()) label = encode_json(printable(brief_row_label(part.row, report_.profile)));
            json_.member("name", label).member("bytes", part.estimate.bytes.estimate);
        });
    }

    void write_collection_members(const CollectionLog::Entry& entry) {
        const events::Start& start = report_.history.start;
        json_.member("cat", "gc").object("args", [&] {
            json_.member("number", entry.collection.number)
                .member("cause", printable(cause_label(entry.collection, report_.names)));
            if (start.liveness == events::Liveness::kTracked) write_amount("freed_bytes", "freed_most", entry.freed);
            if (analysis::shows_moves(start)) write_amount("promoted_bytes", "promoted_most", entry.promoted);
        });
    }

    void write_collections() {
        std::vector<const CollectionLog::Entry*> entries;
        for (const auto& entry : report_.profile.kept<CollectionLog>().entries()) entries.push_back(&entry);
        std::ranges::stable_sort(entries, {}, [](const auto* entry) { return entry->collection.start_ns; });

        // Perfetto drops a slice that overlaps another in part, so such a one starts where the other ends.
        uint64_t free_from_ns = 0;
        for (const CollectionLog::Entry* entry : entries) {
            const events::Collection& collection = entry->collection;
            const std::string_view kind = word_for(collection.kind, kCollectionKinds);
            if (collection.kind == events::CollectionKind::kCycle) {
                event("I", kind, collection.start_ns, [&] {
                    json_.member("s", "p");
                    write_collection_members(*entry);
                });
                continue;
            }
            const uint64_t start_ns = std::max(collection.start_ns, free_from_ns);
            free_from_ns = std::max(start_ns, collection.start_ns + collection.pause_ns);
            event("X", kind, start_ns, [&] {
                json_.member("dur", microseconds(free_from_ns - start_ns));
                write_collection_members(*entry);
            });
        }
    }

    /// Where a slot begins, and the one before it ends.
    uint64_t edge_ns(size_t slot) const { return std::min(from_ns_ + slot * timeline_.slot_ns(), end_ns_); }

    void write_totals() {
        const auto slots = timeline_.slots();
        for (size_t index = 0; index < slots.size(); ++index) {
            const analysis::Timeline::Slot& slot = slots[index];
            if (slot.heap_used_bytes != 0) counter("Heap used", "bytes", edge_ns(index), slot.heap_used_bytes);
            if (slot.heap_committed_bytes != 0) {
                counter("Heap committed", "bytes", edge_ns(index), slot.heap_committed_bytes);
            }
        }
        for (size_t next = 0; next < slots.size();) {
            const uint64_t start_ns = edge_ns(next);
            double bytes = slots[next++].allocated_bytes;
            // One sample in a sliver of a last slot would be a spike that flattens the whole track.
            if (next + 1 == slots.size() && end_ns_ - edge_ns(next) < timeline_.slot_ns() / 2) {
                bytes += slots[next++].allocated_bytes;
            }
            const auto length_ns = static_cast<double>(std::max<uint64_t>(edge_ns(next) - start_ns, 1));
            counter("Allocation", "bytes/s", start_ns, rounded(bytes * 1e9 / length_ns));
        }
        counter("Allocation", "bytes/s", edge_ns(slots.size()), 0);
    }

    void write_rows(size_t top) {
        std::vector<uint32_t> rows;
        for (const auto& row : first_of(report_.rows, top)) rows.push_back(row.index);
        size_t rank = 0;
        timeline_.for_each_series(
            rows, [&](uint32_t row, analysis::Timeline::Series series) { write_row(++rank, row, series); });
    }

    /// The rank keeps viewers from sorting the tracks by name, and from joining rows that read the same.
    void write_row(size_t rank, uint32_t index, analysis::Timeline::Series series) {
        const analysis::Profile::Row& row = report_.profile.rows()[index];
        double bytes = timeline_.carried_bytes(index);
        if (row.allocated.samples() == 0 && bytes == 0) return;
        const bool is_tracked = report_.history.start.liveness == events::Liveness::kTracked;
        const EncodedJson name = encode_json(fmt::format("{} {:02}: {}", is_tracked ? "In heap" : "Allocated", rank,
                                                         printable(brief_row_label(index, report_.profile))));
        counter(name, "bytes", from_ns_, rounded(bytes));
        for (size_t slot = 0; slot < series.size(); ++slot) {
            const double change = is_tracked ? series[slot].net_bytes : series[slot].allocated_bytes;
            if (change != 0) counter(name, "bytes", edge_ns(slot + 1), rounded(bytes += change));
        }
    }

    void instant(std::string_view name, uint64_t time_ns, std::string_view text) {
        if (time_ns < from_ns_ || time_ns > end_ns_) return;
        event("I", name, time_ns, [&] {
            json_.member("s", "p");
            argument("text", printable(text));
        });
    }

    void write_ending() {
        const analysis::History& history = report_.history;
        if (history.out_of_memory_errors != 0) {
            const events::OutOfMemory& first = history.first_out_of_memory;
            instant("OutOfMemoryError", first.time_ns, report_.names.texts[first.reason]);
        }
        instant("End", history.duration_ns, describe_ending(report_).text);
    }

    const analysis::Report& report_;
    const analysis::Timeline& timeline_;
    uint64_t from_ns_;
    uint64_t end_ns_;
    JsonWriter json_;
    std::unordered_map<uint32_t, EncodedJson> row_labels_;
};

}  // namespace

void write_trace(const analysis::Report& report, size_t top, const Output& out) {
    TraceWriter(report, out).write(top);
    out("\n");
}

}  // namespace heapsnoop::render
