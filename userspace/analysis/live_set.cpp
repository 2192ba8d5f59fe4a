#include "analysis/live_set.h"

#include <utility>

namespace heapsnoop::analysis {

TrackedObject* LiveSet::find_older(events::ObjectId id) {
    const auto found = older_.find(id);
    return found == older_.end() ? nullptr : &found->second;
}

void LiveSet::move_out(Slot& slot) {
    older_.emplace(slot.id, slot.life);
    newest_older_ = std::max(newest_older_, slot.id);
    vacate(slot);
}

void LiveSet::widen_ring() {
    const std::vector<Slot> narrow = std::exchange(ring_, std::vector<Slot>(2 * ring_.size()));
    mask_ = ring_.size() - 1;
    for (const Slot& slot : narrow) {
        if (slot.is_taken()) slot_of(slot.id) = slot;
    }
}

const std::vector<const TrackedObject*>& LiveSet::in_order() {
    if (!in_order_.empty()) return in_order_;
    std::vector<std::pair<events::ObjectId, const TrackedObject*>> objects;
    objects.reserve(size());
    for (const auto& [id, life] : older_) objects.emplace_back(id, &life);
    for (const Slot& slot : ring_) {
        if (slot.is_taken()) objects.emplace_back(slot.id, &slot.life);
    }
    std::ranges::sort(objects);
    in_order_.reserve(objects.size());
    for (const auto& [id, life] : objects) in_order_.push_back(life);
    return in_order_;
}

}  // namespace heapsnoop::analysis
