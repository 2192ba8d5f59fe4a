#include "analysis/views/timeline.h"

#include <utility>

namespace heapsnoop::analysis {

void Timeline::Slot::add_reading(uint64_t time_ns, uint64_t used_bytes, uint64_t committed_bytes) {
    if (used_bytes > heap_used_bytes) reading_ns = time_ns;
    heap_used_bytes = std::max(heap_used_bytes, used_bytes);
    heap_committed_bytes = std::max(heap_committed_bytes, committed_bytes);
}

void Timeline::add_to_open_row(uint32_t row, const Amounts& amounts) {
    OpenRow& open = open_rows_[row];
    open += amounts;
    // Without a branch, which would often be mispredicted.
    listed_rows_[listed_count_] = row;
    listed_count_ += std::exchange(open.is_listed, true) ? 0 : 1;
}

[[gnu::noinline]] void Timeline::close_slot() {
    std::vector<Entry>& entries = entries_[open_slot_];
    if (entries.empty()) entries.reserve(listed_count_);
    for (uint32_t index = 0; index < listed_count_; ++index) {
        const uint32_t row = listed_rows_[index];
        const OpenRow open = std::exchange(open_rows_[row], {});
        entries.push_back({row, static_cast<float>(open.allocated_bytes), static_cast<float>(open.freed_bytes),
                           static_cast<float>(open.net_bytes)});
    }
    listed_count_ = 0;
}

[[gnu::noinline]] void Timeline::double_slots() {
    close_slot();
    slot_ns_ *= 2;
    for (size_t index = 0; index < kSlots; ++index) {
        const Slot half = std::exchange(slots_[index], {});
        Slot& whole = slots_[index / 2];
        whole += half;
        whole.promoted_bytes += half.promoted_bytes;
        whole.pause_ns += half.pause_ns;
        whole.add_reading(half.reading_ns, half.heap_used_bytes, half.heap_committed_bytes);

        open_slot_ = index / 2;
        for (const Entry& entry : std::exchange(entries_[index], {})) add_to_open_row(entry.row, entry.amounts());
        if (index % 2 == 1) close_slot();
    }
}

size_t Timeline::slot_at(uint64_t time_ns) {
    time_ns = std::max(time_ns, from_ns_);
    latest_ns_ = std::max(latest_ns_, time_ns);
    if (time_ns - from_ns_ - open_slot_ * slot_ns_ < slot_ns_) return open_slot_;
    while ((time_ns - from_ns_) / slot_ns_ >= kSlots) double_slots();
    return (time_ns - from_ns_) / slot_ns_;
}

void Timeline::open_slot_at(uint64_t time_ns) {
    const size_t slot = slot_at(time_ns);
    if (slot == open_slot_) return;
    close_slot();
    open_slot_ = slot;
}

void Timeline::add(const TrackedObject& object, const Amounts& amounts) {
    slots_[open_slot_] += amounts;
    if (depth_ == Depth::kRows) add_to_open_row(object.row, amounts);
}

void Timeline::started(const events::Start& start) { latest_ns_ = from_ns_ = std::max(from_ns_, start.segment_ns); }

void Timeline::carried(const TrackedObject& object) {
    if (!object.is_selected(born_from_ns_)) return;
    carried_[object.row] += static_cast<double>(object.weight_bytes);
    carried_bytes_ += static_cast<double>(object.weight_bytes);
}

[[gnu::flatten]] void Timeline::born(std::span<const Birth> births) {
    for (const Birth& birth : births) __builtin_prefetch(&open_rows_.get(birth.object.row));
    for (const Birth& birth : births) {
        if (!birth.object.is_selected(born_from_ns_)) continue;
        open_slot_at(birth.object.born_ns);
        add(birth.object, {.allocated_bytes = static_cast<double>(birth.weight_bytes),
                           .net_bytes = static_cast<double>(birth.object.weight_bytes)});
    }
}

void Timeline::reweighed(const TrackedObject& object, uint64_t weight_bytes) {
    if (!object.is_selected(born_from_ns_)) return;
    open_slot_at(latest_ns_);
    add(object, {.net_bytes = static_cast<double>(weight_bytes) - static_cast<double>(object.weight_bytes)});
}

void Timeline::count_death(const TrackedObject& object) {
    const auto bytes = static_cast<double>(object.weight_bytes);
    if (object.is_selected(born_from_ns_)) add(object, {.freed_bytes = bytes, .net_bytes = -bytes});
}

void Timeline::freed_late(const TrackedObject& object) {
    open_slot_at(latest_ns_);
    count_death(object);
}

[[gnu::flatten]] void Timeline::collected(const CollectionOutcome& outcome) {
    if (outcome.collection.start_ns < born_from_ns_) return;
    open_slot_at(outcome.collection.start_ns);
    Slot& slot = slots_[open_slot_];
    slot.pause_ns += outcome.collection.pause_ns;
    for (const TrackedObject& object : outcome.dead) count_death(object);
    for (const Moved& move : outcome.moved) {
        if (move.is_promotion() && move.object.is_selected(born_from_ns_)) {
            slot.promoted_bytes += static_cast<double>(move.object.weight_bytes);
        }
    }
}

void Timeline::measured(const events::Gauges& gauges) {
    if (gauges.time_ns < from_ns_ || gauges.heap_used_bytes == 0) return;
    slots_[slot_at(gauges.time_ns)].add_reading(gauges.time_ns, gauges.heap_used_bytes, gauges.heap_committed_bytes);
}

void Timeline::for_each_series(std::span<const uint32_t> rows,
                               const std::function<void(uint32_t, Series)>& visit) const {
    constexpr size_t kRowsPerPass = 8192;
    const size_t length = slots().size();
    for (size_t first = 0; first < rows.size(); first += kRowsPerPass) {
        const auto wanted = rows.subspan(first, std::min(kRowsPerPass, rows.size() - first));
        ByRow<uint32_t> ranks;  // from 1
        for (uint32_t rank = 0; const uint32_t row : wanted) ranks[row] = ++rank;

        std::vector<Amounts> amounts(wanted.size() * length);
        const auto take = [&](uint32_t row, size_t slot, const Amounts& more) {
            if (const uint32_t rank = ranks.get(row)) amounts[(rank - 1) * length + slot] += more;
        };
        for (size_t slot = 0; slot < length; ++slot) {
            for (const Entry& entry : entries_[slot]) take(entry.row, slot, entry.amounts());
        }
        for (size_t index = 0; index < wanted.size(); ++index) {
            take(wanted[index], open_slot_, open_rows_.get(wanted[index]));
            visit(wanted[index], std::span(amounts).subspan(index * length, length));
        }
    }
}

}  // namespace heapsnoop::analysis
