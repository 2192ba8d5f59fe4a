#pragma once

#include <algorithm>
#include <atomic>

#include "jvmti-map/base/watch_threshold.h"
#include "vmstructs/z_walker.h"

namespace helper {

/// The watched objects. Allocating threads add to it, the VM thread sweeps it at the end of a pause, and the helper's
/// thread does all else. None of them takes a lock, so none can hold up a pause or an allocation.
class WatchedSet {
public:
    enum class State : uint8_t {
        kFree,
        kClaimed,  // filled in, but its sample has not been posted yet
        kWatched,
        kDead,     // found so by a sweep, and not yet reported
        kRetired,  // reported, and waiting for the helper's thread to delete its handle
    };

    /// What a sweep reads of every entry. Once that is watched, only a pause uses the address.
    /// On generational ZGC there is no handle, and the helper's thread keeps the offset here that it last reported.
    struct Place {
        jweak handle;  // null for a humongous object: a handle would stop G1 from reclaiming it in a young collection
        uintptr_t address;  // 0, with no handle, for a value object, whose fate cannot be known
    };

    /// An object on its way into the set. It is swept and thinned only after this has been destroyed, so nothing can be
    /// reported of it before its allocation has been.
    class Admission {
    public:
        /// Sets `alloc.object.watch_weight_bytes` if the object is admitted.
        Admission(WatchedSet& set, JNIEnv* jni, jobject object, hs_alloc& alloc);
        Admission(const Admission&) = delete;
        Admission& operator=(const Admission&) = delete;
        ~Admission();

        bool is_admitted() const { return index_ != kNone; }

        /// Whether the helper's thread should thin the set now.
        bool crowds() const { return crowds_; }

    private:
        WatchedSet& set_;
        uint32_t index_ = kNone;
        bool crowds_ = false;
    };

    /// Starts to load the entry that the next object will get.
    void prefetch() const;

    uint32_t size() const { return count_; }
    State state(uint32_t index) const { return states_[index].load(std::memory_order_acquire); }
    Place& place(uint32_t index) { return places_[index]; }
    vmstructs::AtomicZFollowed& followed(uint32_t index) { return followed_[index]; }
    /// The low bits of the young cycle that promoted a followed object.
    std::atomic<uint16_t>& promoted_in(uint32_t index) { return promoted_in_[index]; }
    uint8_t space(uint32_t index) const { return spaces_[index].load(std::memory_order_relaxed); }
    /// When it was born, or moved out of the young generation.
    uint64_t since_ns(uint32_t index) const { return details_[index].since_ns.load(std::memory_order_relaxed); }

    /// Visits the index of each entry that is in one of the states.
    template <State... kStates, typename Visit>
    void for_each_in(Visit visit, uint32_t first = 0, uint32_t end = HS_MAX_WATCHED) const {
        end = std::min(end, used_.load(std::memory_order_acquire));
        for (uint32_t index = first; index < end; index++) {
            if (const State found = state(index); ((found == kStates) || ...)) visit(index);
        }
    }
    void for_each(auto visit) const { for_each_in<State::kWatched>(visit); }

    /// For a loader that reads the set while the JVM is stopped.
    hs_watched_table describe_table(const vmstructs::ZTables* z_tables) const {
        const auto address = [](const void* member) { return reinterpret_cast<uintptr_t>(member); };
        return {address(&used_),          address(states_),  address(places_),
                address(&details_[0].id), sizeof(Details),   static_cast<uint32_t>(State::kWatched),
                address(z_tables),        address(followed_)};
    }

    // For a sweep.

    void set_space(uint32_t index, uint8_t space) { spaces_[index].store(space, std::memory_order_relaxed); }
    void mark_dead(uint32_t index) { states_[index].store(State::kDead, std::memory_order_relaxed); }

    // The rest is for the helper's thread.

    /// Watches one object per `interval_bytes`, while at most `capacity` fit. With an interval of 0 it admits none.
    void configure(uint32_t interval_bytes, uint32_t capacity);
    void forbid_handles(bool forbidden) { forbids_handles_ = forbidden; }
    bool is_admitting() const { return threshold_.is_admitting(); }

    hs_change describe(uint32_t index) const {
        return {details_[index].id, details_[index].weight_bytes, index, space(index)};
    }
    void note_promotion(uint32_t index, uint64_t time_ns) {
        details_[index].since_ns.store(time_ns, std::memory_order_relaxed);
    }

    /// Ends the watch, unless a sweep has just changed the entry's state.
    bool retire(uint32_t index, State expected = State::kWatched) {
        return states_[index].compare_exchange_strong(expected, State::kRetired);
    }

    /// Deletes the handles of the retired entries, and lets new objects have them. No sweep may still be looking at
    /// one, and no queued GC event may name one: call GcEventQueue::drain_after_safepoint first.
    void free_retired(JNIEnv* jni);

    /// Doubles the priority that an object needs if the set is crowded, and returns whether it has.
    bool raise_threshold() { return threshold_.raise(count_); }
    /// Halves it again if the set has long had room.
    void relax_threshold(uint64_t now_ns) { threshold_.relax(count_, now_ns); }
    void reset_threshold() { threshold_.reset(); }

    /// Holds an entry to the raised threshold: it is retired with a weight of 0, or its weight rises to the threshold.
    /// Returns false if it stays as it was.
    bool thin(uint32_t index);

private:
    static constexpr uint32_t kNone = HS_MAX_WATCHED;

    struct Details {
        uint64_t id, weight_bytes, priority_bytes;
        std::atomic<uint64_t> since_ns;
    };

    uint32_t claim();
    void release(uint32_t index);

    alignas(64) std::atomic<uint32_t> used_;  // no entry from here on has ever been claimed
    std::atomic<uint32_t> count_;
    WatchThreshold threshold_;
    // A stack of free entries, linked by `next_free_`. The head is an index plus one, under a counter that defeats ABA.
    std::atomic<uint64_t> free_head_;
    std::atomic<bool> forbids_handles_;

    alignas(64) std::atomic<State> states_[HS_MAX_WATCHED]{};
    std::atomic<uint8_t> spaces_[HS_MAX_WATCHED]{};
    std::atomic<uint32_t> next_free_[HS_MAX_WATCHED]{};
    Place places_[HS_MAX_WATCHED]{};
    Details details_[HS_MAX_WATCHED]{};
    vmstructs::AtomicZFollowed followed_[HS_MAX_WATCHED]{};
    std::atomic<uint16_t> promoted_in_[HS_MAX_WATCHED]{};
};

}  // namespace helper
