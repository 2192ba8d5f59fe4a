#include "analysis/timeline.h"

namespace heapsnoop::analysis {
namespace {

template <typename Value>
void merge_pairs(std::array<Value, Timeline::kSlots>& slots, const auto& merge) {
    for (size_t index = 0; index < slots.size(); ++index) {
        slots[index] = 2 * index < slots.size() ? merge(slots[2 * index], slots[2 * index + 1]) : Value();
    }
}

}  // namespace

void Timeline::double_slots() {
    slot_ns_ *= 2;
    merge_pairs(slots_, [](const Slot& left, const Slot& right) {
        return Slot{left.allocated_bytes + right.allocated_bytes,
                    left.freed_bytes + right.freed_bytes,
                    left.promoted_bytes + right.promoted_bytes,
                    left.pause_ns + right.pause_ns,
                    std::max(left.heap_used_bytes, right.heap_used_bytes),
                    std::max(left.heap_committed_bytes, right.heap_committed_bytes)};
    });
    for (Series& series : series_) {
        merge_pairs(series.allocated, std::plus());
        merge_pairs(series.freed, std::plus());
    }
}

size_t Timeline::slot_at(uint64_t time_ns) {
    time_ns = std::max(time_ns, from_ns_);
    latest_ns_ = std::max(latest_ns_, time_ns);
    while ((time_ns - from_ns_) / slot_ns_ >= kSlots) double_slots();
    return (time_ns - from_ns_) / slot_ns_;
}

const Timeline::Series& Timeline::series(size_t row) const {
    static const Series kEmpty;
    return row < series_.size() ? series_[row] : kEmpty;
}

Timeline::Series& Timeline::series_of(const Life& life) {
    while (series_.size() <= life.row) series_.emplace_back();
    return series_[life.row];
}

void Timeline::started(const events::Start& start) { latest_ns_ = from_ns_ = std::max(from_ns_, start.segment_ns); }

void Timeline::carried(const Life& life) {
    if (!life.is_selected(born_from_ns_)) return;
    series_of(life).carried += static_cast<double>(life.weight_bytes);
    carried_bytes_ += static_cast<double>(life.weight_bytes);
}

void Timeline::born(const Life& life, const Weighted& sample, bool /*in_tlab*/) {
    if (!life.is_selected(born_from_ns_)) return;
    const size_t slot = slot_at(life.born_ns);
    slots_[slot].allocated_bytes += static_cast<double>(sample.weight_bytes);
    series_of(life).allocated[slot] += static_cast<float>(sample.weight_bytes);
}

void Timeline::count_death(const Life& life, uint64_t time_ns) {
    if (!life.is_selected(born_from_ns_)) return;
    const size_t slot = slot_at(time_ns);
    slots_[slot].freed_bytes += static_cast<double>(life.weight_bytes);
    series_[life.row].freed[slot] += static_cast<float>(life.weight_bytes);
}

void Timeline::collected(const Outcome& outcome) {
    const uint64_t start_ns = outcome.collection.start_ns;
    if (start_ns < born_from_ns_) return;
    Slot& slot = slots_[slot_at(start_ns)];
    slot.pause_ns += outcome.collection.pause_ns;
    for (const Life& life : outcome.dead) count_death(life, start_ns);
    for (const Moved& move : outcome.moved) {
        if (move.is_promotion() && move.life.is_selected(born_from_ns_)) {
            slot.promoted_bytes += static_cast<double>(move.life.weight_bytes);
        }
    }
}

void Timeline::measured(const events::Gauges& gauges) {
    if (gauges.time_ns < from_ns_ || gauges.heap_used_bytes == 0) return;
    Slot& slot = slots_[slot_at(gauges.time_ns)];
    slot.heap_used_bytes = std::max(slot.heap_used_bytes, gauges.heap_used_bytes);
    slot.heap_committed_bytes = std::max(slot.heap_committed_bytes, gauges.heap_committed_bytes);
}

}  // namespace heapsnoop::analysis
