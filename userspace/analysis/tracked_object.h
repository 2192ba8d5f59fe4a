#pragma once

#include <algorithm>
#include <span>

#include "analysis/history.h"

namespace heapsnoop::analysis {

/// What the collections so far have proved about a watched object that has not been freed.
enum class Evidence : uint8_t {
    kUnexamined,  // no collection has looked at it
    kUnchecked,   // it is outside the young spaces, and no collection has covered its space since it got there
    kConfirmed,
};

inline constexpr size_t kSpaces = static_cast<size_t>(events::Space::kHumongous) + 1;

/// Whether the stream tells the moves of objects, promotions among them.
inline bool shows_moves(const events::Start& start) {
    using enum events::Collector;
    return start.liveness == events::Liveness::kTracked &&
           (start.collector == kSerial || start.collector == kParallel || start.collector == kG1);
}

/// A sampled object.
struct TrackedObject {
    static constexpr uint32_t kNoRow = UINT32_MAX;

    uint64_t size_bytes;
    uint64_t weight_bytes;  // 0 if it is not watched
    uint64_t born_ns;
    uint64_t old_since_ns;
    uint32_t row;         // kNoRow if the selection's patterns leave it out
    events::Space space;  // below kSpaces, as is the next
    events::Space birth_space;
    uint8_t bias_percent;
    bool is_promoted;  // by a collection that heapsnoop did not force

    Weighted weighted() const { return {size_bytes, std::max(weight_bytes, size_bytes), bias_percent}; }
    bool is_selected(uint64_t from_ns) const { return row != kNoRow && born_ns >= from_ns; }

    Evidence evidence(const History& history) const {
        const bool is_examined = history.young_basis && born_ns <= history.young_basis->young_horizon_ns;
        if (is_young(space)) return is_examined ? Evidence::kConfirmed : Evidence::kUnexamined;
        if (history.old_basis && old_since_ns <= history.old_basis->old_horizon_ns) return Evidence::kConfirmed;
        return is_examined ? Evidence::kUnchecked : Evidence::kUnexamined;
    }
};

struct Birth {
    TrackedObject life;
    uint64_t weight_bytes;  // of the allocation
    bool in_tlab;

    Weighted weighted() const { return {life.size_bytes, weight_bytes, life.bias_percent}; }
};

struct Moved {
    TrackedObject life;  // after the move
    events::Space from;

    bool is_promotion() const { return is_young(from) && life.space == events::Space::kOld; }
};

/// A collection and what it did to the watched objects.
struct Outcome {
    NumberedCollection collection;
    std::span<const TrackedObject> dead;
    std::span<const Moved> moved;
};

/// Keeps what a Profile's totals do not. It hears of every object, selected or not.
class ViewAccumulator {
public:
    virtual ~ViewAccumulator() = default;

    virtual void started(const events::Start& /*start*/) {}
    // What a checkpoint says.
    virtual void recalled(const events::Collection& /*collection*/) {}
    virtual void carried(const TrackedObject& /*life*/) {}
    virtual void departed(const TrackedObject& /*life*/, uint64_t /*lifetime_ns*/) {}

    virtual void born(std::span<const Birth> /*births*/) {}
    /// `life` still has its old weight. With 0 it is no longer watched.
    virtual void reweighed(const TrackedObject& /*life*/, uint64_t /*weight_bytes*/) {}
    virtual void collected(const Outcome& /*outcome*/) {}
    /// Which collection took it is unknown.
    virtual void freed_late(const TrackedObject& /*life*/) {}
    virtual void measured(const events::Gauges& /*gauges*/) {}
};

}  // namespace heapsnoop::analysis
