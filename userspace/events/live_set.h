#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <utility>
#include <vector>

#include "events/events.h"
#include "util/salted_hash.h"

namespace heapsnoop::events {

/// Objects by id. Ids rise and most objects die young, so the newest are in a ring that the id indexes, which is read
/// and written in order. An object moves to a hash map when a newer one needs its slot. A size of 0 marks a free slot.
///
/// A pointer to an object is valid until the set next changes.
template <typename Object>
class LiveSet {
public:
    /// The ring grows with the set, up to a power of two.
    explicit LiveSet(size_t max_ring_slots) : max_ring_slots_(max_ring_slots) {}

    size_t size() const { return in_ring_ + older_.size(); }

    /// In place of any with that id.
    void add(ObjectId id, const Object& object) {
        if (size() >= ring_.size() && ring_.size() < max_ring_slots_) widen_ring();
        Slot& slot = slot_of(id);
        if (slot.is_taken()) move_out(slot);
        if (id <= newest_older_) erase_older(id);
        ++in_ring_;
        slot.id = id;
        slot.object = object;
    }

    Object* find(ObjectId id) {
        Slot& slot = slot_of(id);
        return slot.holds(id) ? &slot.object : find_older(id);
    }

    void erase(ObjectId id) {
        if (Slot& slot = slot_of(id); slot.holds(id)) return vacate(slot);
        erase_older(id);
    }

    /// Visits each id and object, in an order that differs between runs.
    void for_each(const auto& visit) { visit_all(*this, visit); }
    void for_each(const auto& visit) const { visit_all(*this, visit); }

    std::vector<std::pair<ObjectId, Object*>> sorted_by_id() {
        std::vector<std::pair<ObjectId, Object*>> objects;
        objects.reserve(size());
        for_each([&](ObjectId id, Object& object) { objects.emplace_back(id, &object); });
        std::ranges::sort(objects);
        return objects;
    }

    void shrink_to_fit() { older_.rehash(0); }

private:
    struct Slot {
        ObjectId id = 0;
        Object object{};

        bool is_taken() const { return object.size_bytes != 0; }
        bool holds(ObjectId wanted) const { return id == wanted && is_taken(); }
    };

    static void visit_all(auto& set, const auto& visit) {
        for (auto& [id, object] : set.older_) visit(id, object);
        for (auto& slot : set.ring_) {
            if (slot.is_taken()) visit(slot.id, slot.object);
        }
    }

    Slot& slot_of(ObjectId id) { return ring_[id & mask_]; }

    void vacate(Slot& slot) {
        slot.object.size_bytes = 0;
        --in_ring_;
    }

    // The rare paths stay out of the callers' loops.

    [[gnu::noinline]] Object* find_older(ObjectId id) {
        const auto found = older_.find(id);
        return found == older_.end() ? nullptr : &found->second;
    }

    [[gnu::noinline]] void erase_older(ObjectId id) { older_.erase(id); }

    [[gnu::noinline]] void move_out(Slot& slot) {
        older_.emplace(slot.id, slot.object);
        newest_older_ = std::max(newest_older_, slot.id);
        vacate(slot);
    }

    [[gnu::noinline]] void widen_ring() {
        const std::vector<Slot> narrow = std::exchange(ring_, std::vector<Slot>(2 * ring_.size()));
        mask_ = ring_.size() - 1;
        for (const Slot& slot : narrow) {
            if (slot.is_taken()) slot_of(slot.id) = slot;
        }
    }

    size_t max_ring_slots_;
    std::vector<Slot> ring_ = std::vector<Slot>(1);
    size_t mask_ = 0;
    size_t in_ring_ = 0;
    boost::unordered_flat_map<ObjectId, Object, SaltedHash> older_;
    ObjectId newest_older_ = 0;
};

}  // namespace heapsnoop::events
