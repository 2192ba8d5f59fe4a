#pragma once

#include "events/live_set.h"
#include "events/watched_object.h"

namespace heapsnoop::events {

/// Follows the watched objects of a stream from their samples to their ends, and numbers its collections. `Object` adds
/// what the user keeps about each. An event about an unknown id is ignored, and calls no callback.
template <std::derived_from<WatchedObject> Object>
class Tracker : private LiveSet<Object> {
    using Objects = LiveSet<Object>;

public:
    /// The default takes the least memory. With thousands of slots, most objects never reach the hash map.
    explicit Tracker(size_t max_ring_slots = 1) : Objects(max_ring_slots) {}

    using Objects::find, Objects::for_each, Objects::shrink_to_fit, Objects::size, Objects::sorted_by_id;

    /// `object` was set from a Sample or a Survivor. Without a live weight it is ignored.
    void watch(ObjectId id, const Object& object) {
        if (object.weight_bytes == 0) return;
        Objects::add(id, object);
        if (object.old_since_ns == kNotYetKnown) [[unlikely]]
            await_promotion(id);
    }

    /// Calls `on_death(object)`, and forgets the object.
    void add(const AnyOf<Free, OffHeapFree> auto& free, const auto& on_death) {
        const Object* object = find(free.id);
        if (object == nullptr) return;
        on_death(*object);
        Objects::erase(free.id);
    }

    /// Calls `on_move(object, from)` after the move.
    void add(const Move& move, const auto& on_move) {
        Object* object = find(move.id);
        if (object == nullptr) return;
        const Space from = std::exchange(object->space, known_space(move.to));
        if (is_young(from) && !is_young(object->space)) {
            if (std::exchange(object->old_since_ns, kNotYetKnown) != kNotYetKnown) await_promotion(move.id);
        }
        on_move(*object, from);
    }

    /// Calls `on_reweigh(object)` while it has its old weight.
    void add(const Reweigh& reweigh, const auto& on_reweigh) {
        Object* object = find(reweigh.id);
        if (object == nullptr) return;
        on_reweigh(std::as_const(*object));
        if (reweigh.live_weight_bytes == 0) return Objects::erase(reweigh.id);
        object->weight_bytes = reweigh.live_weight_bytes;
        if (object->memory == Memory::kMmap) object->size_bytes = std::min(object->size_bytes, object->weight_bytes);
    }

    /// The same without a callback.
    void add(const AnyOf<Free, OffHeapFree, Move, Reweigh> auto& change) {
        add(change, [](const auto&... /*arguments*/) {});
    }

    NumberedCollection add(const Collection& collection) {
        for (const ObjectId id : promoted_) {
            Object* object = find(id);
            if (object == nullptr) continue;
            object->old_since_ns = collection.start_ns;
            object->is_promoted = !collection.forced && object->space == Space::kOld;
        }
        promoted_.clear();
        if (ages_objects(collection)) ++last_number_;
        return {collection, last_number_};
    }

    NumberedCollection add(const PastCollection& past) { return {past.collection, last_number_ = past.number}; }

private:
    /// It takes a helper that reports no collections to get here.
    static constexpr size_t kMaxPromoted = 1 << 21;

    void await_promotion(ObjectId id) {
        if (promoted_.size() < kMaxPromoted) promoted_.push_back(id);
    }

    std::vector<ObjectId> promoted_;  // those that left the young spaces since the last Collection
    uint64_t last_number_ = 0;
};

}  // namespace heapsnoop::events
