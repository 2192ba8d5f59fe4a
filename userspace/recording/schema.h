// The fields of each record, in the order in which they are stored. The encoder and the decoder both run these
// functions, with `before` as the previous record of the same type. docs/recording-format.md mirrors them.
//
// To add a field, append a line to its function; older files give it 0. To add a record, append its type to `Records`.
// Neither needs a new format version. Anything else does. A `last_number` is left out where it is 0, so it becomes a
// `number` when a field is added after it.
#pragma once

#include <tuple>

#include "events/events.h"

namespace heapsnoop::recording {

/// A record's tag is its position here, counting from 1.
using Records =
    std::tuple<events::Start, events::Text, events::Frame, events::Stack, events::Thread, events::Sample, events::Free,
               events::Move, events::Reweigh, events::Collection, events::Gauges, events::Quality, events::OutOfMemory,
               events::End, events::PastCollection, events::Survivor, events::Departed, events::OffHeapFree,
               events::Retention, events::OffHeapTotal, events::ArrayFill>;
static_assert(std::tuple_size_v<Records> == std::variant_size_v<events::Event>, "every event needs a record");

template <typename Record, size_t Index = 0>
constexpr uint64_t tag_of() {
    if constexpr (std::is_same_v<Record, std::tuple_element_t<Index, Records>>) {
        return Index + 1;
    } else {
        return tag_of<Record, Index + 1>();
    }
}

/// The tables that ids point into.
enum class Table : uint8_t { kTexts, kFrames, kStacks, kThreads };

/// Small differences of either sign become small numbers. Differences wrap around.
constexpr uint64_t zigzag(uint64_t difference) { return (difference << 1) ^ (0 - (difference >> 63)); }
constexpr uint64_t unzigzag(uint64_t number) { return (number >> 1) ^ (0 - (number & 1)); }

/// The writers that lacked that field followed objects on generational ZGC with handles, which tell no spaces.
inline uint32_t features_off_before_they_were_recorded(const events::Start& start) {
    const bool has_handles =
        start.collector == events::Collector::kGenerationalZ && start.liveness == events::Liveness::kTracked;
    return has_handles ? 1U << static_cast<int>(events::Feature::kSpaces) : 0;
}

void fields(auto& codec, events::Start& start, const events::Start& /*before*/) {
    codec.number(start.unix_time_ns);
    codec.number(start.pid);
    codec.string(start.java_version);
    codec.string(start.main);
    codec.strings(start.flags);
    codec.number(start.collector);
    codec.number(start.liveness);
    codec.number(start.interval_bytes);
    codec.number(start.heap_max_bytes);
    codec.number(start.segment_ns);
    codec.number(start.jvm_clock_ns);
    codec.number(start.helper_address);
    codec.strings(start.ergonomic_flags);
    codec.number_or(start.features_off, features_off_before_they_were_recorded(start));
    codec.number(start.by_daemon);
    codec.number(start.off_heap_interval_bytes);
}

void fields(auto& codec, events::Text& text, const events::Text& /*before*/) { codec.string(text.value); }

void fields(auto& codec, events::Frame& frame, const events::Frame& /*before*/) {
    codec.number(frame.kind);
    codec.recent_id(frame.type, Table::kTexts);
    codec.recent_id(frame.method, Table::kTexts);
    codec.recent_id(frame.file, Table::kTexts);
    codec.number(frame.line);
}

void fields(auto& codec, events::Stack& stack, const events::Stack& /*before*/) {
    codec.recent_id(stack.caller, Table::kStacks);
    codec.id(stack.frame, Table::kFrames);
}

void fields(auto& codec, events::Thread& thread, const events::Thread& before) {
    codec.delta(thread.java_id, before.java_id);
    codec.recent_id(thread.name, Table::kTexts);
}

void fields(auto& codec, events::Sample& sample, const events::Sample& before) {
    codec.delta(sample.id, before.id);
    codec.time(sample.time_ns, before.time_ns);
    codec.number(sample.size_bytes);
    // Thinning gives many samples one weight. Without it, a small object weighs the interval and half its size.
    codec.guessed(sample.weight_bytes, before.weight_bytes,
                  before.weight_bytes - before.size_bytes / 2 + sample.size_bytes / 2);
    codec.guessed(sample.live_weight_bytes, sample.weight_bytes, 0);
    codec.id(sample.type, Table::kTexts);
    codec.id(sample.stack, Table::kStacks);
    codec.recent_id(sample.thread, Table::kThreads);
    codec.number(sample.space);
    codec.number(sample.in_tlab);
    codec.number(sample.bias_percent);
    codec.last_number(sample.memory);
}

void fields(auto& codec, events::Free& free, const events::Free& before) {
    codec.delta(free.id, before.id);
    codec.number(free.late);
}

void fields(auto& codec, events::OffHeapFree& free, const events::OffHeapFree& before) {
    codec.delta(free.id, before.id);
    codec.time(free.time_ns, before.time_ns);
}

void fields(auto& codec, events::OffHeapTotal& total, const events::OffHeapTotal& before) {
    codec.time(total.time_ns, before.time_ns);
    codec.delta(total.bytes, before.bytes);
}

void fields(auto& codec, events::ArrayFill& fill, const events::ArrayFill& before) {
    codec.delta(fill.id, before.id);
    codec.time(fill.time_ns, before.time_ns);
    codec.number(fill.bytes);
}

void fields(auto& codec, events::Move& move, const events::Move& before) {
    codec.delta(move.id, before.id);
    codec.number(move.to);
}

void fields(auto& codec, events::Reweigh& reweigh, const events::Reweigh& before) {
    codec.delta(reweigh.id, before.id);
    codec.number(reweigh.live_weight_bytes);
}

void fields(auto& codec, events::Collection& collection, const events::Collection& before) {
    codec.number(collection.kind);
    codec.id(collection.cause, Table::kTexts);
    codec.time(collection.start_ns, before.start_ns);
    codec.time(collection.pause_ns, 0);
    codec.time(collection.young_horizon_ns, before.young_horizon_ns);
    codec.time(collection.old_horizon_ns, before.old_horizon_ns);
    codec.number(collection.forced);
    codec.number(collection.heap_used_bytes);
}

void fields(auto& codec, events::Gauges& gauges, const events::Gauges& before) {
    codec.time(gauges.time_ns, before.time_ns);
    codec.delta(gauges.allocated_bytes, before.allocated_bytes);
    codec.delta(gauges.heap_used_bytes, before.heap_used_bytes);
    codec.delta(gauges.heap_committed_bytes, before.heap_committed_bytes);
    codec.delta(gauges.metaspace_bytes, before.metaspace_bytes);
    codec.delta(gauges.threads, before.threads);
    codec.delta(gauges.rss_bytes, before.rss_bytes);
    codec.delta(gauges.cgroup_used_bytes, before.cgroup_used_bytes);
    codec.delta(gauges.cgroup_limit_bytes, before.cgroup_limit_bytes);
    codec.delta(gauges.cgroup_oom_kills, before.cgroup_oom_kills);
    codec.number(gauges.classes);
    codec.number(gauges.class_loaders);
    events::Resident& resident = gauges.resident;
    codec.time(resident.time_ns, before.resident.time_ns);
    static_assert(events::Resident::kParts == 10, "another part goes at the end of the record");
    for (size_t part = 0; part < resident.bytes.size(); ++part)
        codec.delta(resident.bytes[part], before.resident.bytes[part]);
    codec.delta(resident.malloc_free_bytes, before.resident.malloc_free_bytes);
    codec.delta(resident.swapped_bytes, before.resident.swapped_bytes);
    codec.delta(resident.direct_bytes, before.resident.direct_bytes);
    codec.number(resident.has_direct);
}

void fields(auto& codec, events::Quality& quality, const events::Quality& before) {
    codec.delta(quality.walked_stacks, before.walked_stacks);
    codec.delta(quality.jvmti_stacks, before.jvmti_stacks);
    codec.delta(quality.failed_stacks, before.failed_stacks);
    codec.delta(quality.verified_stacks, before.verified_stacks);
    codec.delta(quality.differing_stacks, before.differing_stacks);
    codec.delta(quality.thinned_samples, before.thinned_samples);
    codec.delta(quality.lost_samples, before.lost_samples);
    codec.delta(quality.lost_bytes, before.lost_bytes);
    codec.delta(quality.lost_live_bytes, before.lost_live_bytes);
    codec.delta(quality.walker_rejected, before.walker_rejected);
}

void fields(auto& codec, events::OutOfMemory& error, const events::OutOfMemory& /*before*/) {
    codec.time(error.time_ns, 0);
    codec.id(error.reason, Table::kTexts);
}

void fields(auto& codec, events::End& end, const events::End& /*before*/) {
    codec.time(end.time_ns, 0);
    codec.number(end.ending);
    codec.number(end.code);
}

// A record that holds another ends with it, so that the inner one can grow. The outer one cannot.

void fields(auto& codec, events::PastCollection& past, const events::PastCollection& before) {
    codec.delta(past.number, before.number);
    fields(codec, past.collection, before.collection);
}

void fields(auto& codec, events::Survivor& survivor, const events::Survivor& before) {
    codec.number(survivor.space);
    codec.time(survivor.old_since_ns, before.old_since_ns);
    codec.number(survivor.is_promoted);
    fields(codec, survivor.sample, before.sample);
}

void fields(auto& codec, events::Departed& departed, const events::Departed& before) {
    codec.time(departed.lifetime_ns, 0);
    fields(codec, departed.sample, before.sample);
}

// A search can be larger than a block, so its fields are spread over several records. The items of its lists have no
// lengths and cannot grow. Each list has a limit far above what a search gives, which the reader enforces.

inline constexpr size_t kSearchPieceBytes = 256 << 10;
inline constexpr size_t kMaxSearchBytes = 16 << 20;
inline constexpr size_t kMaxSearchBranches = 1 << 16;
inline constexpr size_t kMaxSearchItems = 256;  // in any other list

void fields(auto& codec, events::Amount& amount) {
    codec.number(amount.bytes);
    codec.number(amount.objects);
}

void fields(auto& codec, events::ClassAmount& part) {
    codec.string(part.type);
    fields(codec, part.amount);
}

void fields(auto& codec, events::Link& link) {
    codec.number(link.via);
    codec.string(link.type);
    codec.string(link.member);
    codec.string(link.name);
    codec.strings(link.run);
    codec.number(link.period);
}

void fields(auto& codec, events::Branch& branch) {
    uint32_t parent_from_1 = branch.parent + 1;
    codec.number(parent_from_1);
    branch.parent = parent_from_1 - 1;
    fields(codec, branch.link);
    fields(codec, branch.retained);
    codec.list(branch.classes, kMaxSearchItems);
}

void fields(auto& codec, events::SiteAmount& site) {
    codec.string(site.site);
    codec.string(site.type);
    codec.number(site.bytes);
    codec.number(site.low_bytes);
    codec.number(site.high_bytes);
    codec.number(site.samples);
}

void fields(auto& codec, events::Holder& holder) {
    codec.number(holder.branch);
    codec.list(holder.chain, kMaxSearchItems);
    codec.list(holder.classes, kMaxSearchItems);
    codec.list(holder.sites, kMaxSearchItems);
}

void fields(auto& codec, events::LoaderGroup& group) {
    codec.string(group.type);
    codec.number(group.loaders);
    codec.number(group.classes);
    fields(codec, group.retained);
    codec.number(group.is_leaked);
    codec.list(group.chain, kMaxSearchItems);
}

void fields(auto& codec, events::Retention& search) {
    codec.time(search.time_ns, 0);
    codec.number(search.pauses.count);
    codec.number(search.pauses.total_ns);
    codec.number(search.pauses.longest_ns);
    codec.list(search.branches, kMaxSearchBranches);
    codec.list(search.holders, kMaxSearchItems);
    codec.list(search.loaders, kMaxSearchItems);
}

/// The highest id of each table, at some point of a stream.
class Definitions {
public:
    uint32_t last(Table table) const { return last_[static_cast<size_t>(table)]; }

    template <typename Record>
    void count(const Record& /*record*/) {
        if constexpr (std::is_same_v<Record, events::Text>) add(Table::kTexts);
        if constexpr (std::is_same_v<Record, events::Frame>) add(Table::kFrames);
        if constexpr (std::is_same_v<Record, events::Stack>) add(Table::kStacks);
        if constexpr (std::is_same_v<Record, events::Thread>) add(Table::kThreads);
    }

private:
    void add(Table table) { ++last_[static_cast<size_t>(table)]; }

    uint32_t last_[4] = {};
};

}  // namespace heapsnoop::recording
