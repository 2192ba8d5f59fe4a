#pragma once

#include <algorithm>
#include <span>

#include "analysis/history.h"

namespace heapsnoop::analysis {

using events::Evidence;
using events::kSpaces;

/// Whether the stream tells the moves of objects, promotions among them.
inline bool shows_moves(const events::Start& start) {
    using enum events::Collector;
    return start.liveness == events::Liveness::kTracked &&
           (start.collector == kSerial || start.collector == kParallel || start.collector == kG1 ||
            (start.collector == kGenerationalZ && start.has(events::Feature::kSpaces)));
}

/// A sampled object, with its row.
struct TrackedObject : events::WatchedObject {
    static constexpr uint32_t kNoRow = UINT32_MAX;

    uint32_t row = kNoRow;  // kNoRow if the selection's patterns leave it out

    Weighted weighted() const { return {size_bytes, std::max(weight_bytes, size_bytes), bias_percent}; }
    bool is_selected(uint64_t from_ns) const { return row != kNoRow && born_ns >= from_ns; }
};
static_assert(sizeof(TrackedObject) == 40);

struct Birth {
    TrackedObject object;
    uint64_t weight_bytes;  // of the allocation
    bool in_tlab;

    Weighted weighted() const { return {object.size_bytes, weight_bytes, object.bias_percent}; }
};

struct Moved {
    TrackedObject object;  // after the move
    events::Space from;

    bool is_promotion() const { return is_young(from) && object.space == events::Space::kOld; }
};

/// A collection and what it did to the watched objects.
struct CollectionOutcome {
    NumberedCollection collection;
    std::span<const TrackedObject> dead;
    std::span<const Moved> moved;
    bool is_off_heap = false;  // then it stands for an events::OffHeapTotal
};

/// Keeps what a Profile's totals do not. It hears of every object, selected or not.
class ViewAccumulator {
public:
    static constexpr bool kNeedsWholeStream = false;

    virtual ~ViewAccumulator() = default;

    virtual void started(const events::Start& /*start*/) {}
    // What a checkpoint says.
    virtual void recalled(const events::Collection& /*collection*/) {}
    virtual void carried(const TrackedObject& /*object*/) {}
    virtual void departed(const TrackedObject& /*object*/, uint64_t /*lifetime_ns*/) {}
    virtual bool wants_departed() const { return false; }

    virtual void born(std::span<const Birth> /*births*/) {}
    /// `object` still has its old weight. With 0 it is no longer watched.
    virtual void reweighed(const TrackedObject& /*object*/, uint64_t /*weight_bytes*/) {}
    virtual void filled(const TrackedObject& /*array*/, const events::ArrayFill& /*fill*/) {}
    virtual void collected(const CollectionOutcome& /*outcome*/) {}
    /// No collection is credited with it: its death was found late.
    virtual void freed_late(const TrackedObject& /*object*/) {}
    virtual void measured(const events::Gauges& /*gauges*/) {}
};

}  // namespace heapsnoop::analysis
