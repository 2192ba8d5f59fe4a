#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "analysis/rows/salted_hash.h"
#include "analysis/tracked_object.h"

namespace heapsnoop::analysis {

/// The watched objects, by id. Ids rise and most objects die young, so the newest are in a ring that the id indexes,
/// which is read and written in order. An object moves to a hash map when a newer one needs its slot.
class LiveSet {
public:
    size_t size() const { return in_ring_ + older_.size(); }

    /// Makes room for an object, in place of any with that id. The caller must give it a size.
    TrackedObject& add(events::ObjectId id) {
        if (size() >= ring_.size() && ring_.size() < kMaxRingSlots) widen_ring();
        Slot& slot = slot_of(id);
        if (slot.is_taken()) move_out(slot);
        if (id <= newest_older_) older_.erase(id);
        ++in_ring_;
        in_order_.clear();
        slot.id = id;
        return slot.life;
    }

    /// Valid until the next `add`.
    TrackedObject* find(events::ObjectId id) {
        Slot& slot = slot_of(id);
        return slot.holds(id) ? &slot.life : find_older(id);
    }

    void erase(events::ObjectId id) {
        in_order_.clear();
        if (Slot& slot = slot_of(id); slot.holds(id)) return vacate(slot);
        older_.erase(id);
    }

    /// In the order of their ids, since sums of doubles depend on their order and the map's differs between runs.
    const std::vector<const TrackedObject*>& in_order();

private:
    static constexpr size_t kMaxRingSlots = 1 << 13;

    struct Slot {
        events::ObjectId id = 0;
        TrackedObject life{};

        bool is_taken() const { return life.size_bytes != 0; }
        bool holds(events::ObjectId wanted) const { return id == wanted && is_taken(); }
    };

    Slot& slot_of(events::ObjectId id) { return ring_[id & mask_]; }
    void vacate(Slot& slot) {
        slot.life.size_bytes = 0;
        --in_ring_;
    }
    TrackedObject* find_older(events::ObjectId id);
    void move_out(Slot& slot);
    void widen_ring();

    std::vector<Slot> ring_{Slot{}};
    size_t mask_ = 0;
    size_t in_ring_ = 0;
    boost::unordered_flat_map<events::ObjectId, TrackedObject, SaltedHash> older_;
    events::ObjectId newest_older_ = 0;
    std::vector<const TrackedObject*> in_order_;  // empty after a change
};

}  // namespace heapsnoop::analysis
