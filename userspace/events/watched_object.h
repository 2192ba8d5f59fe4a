// What a stream has said about one watched object, and what its collections prove about it.
#pragma once

#include <algorithm>
#include <optional>

#include "events/events.h"

namespace heapsnoop::events {

struct NumberedCollection : Collection {
    uint64_t number = 0;  // from 1; a pause of a concurrent cycle repeats the number before it
};

/// The collections with the latest young and old horizons.
struct Horizons {
    std::optional<NumberedCollection> young_basis;
    std::optional<NumberedCollection> old_basis;

    uint64_t young_horizon_ns() const { return young_basis ? young_basis->young_horizon_ns : 0; }
    uint64_t old_horizon_ns() const { return old_basis ? old_basis->old_horizon_ns : 0; }

    void advance(const NumberedCollection& collection) {
        if (collection.young_horizon_ns > young_horizon_ns()) young_basis = collection;
        if (collection.old_horizon_ns > old_horizon_ns()) old_basis = collection;
    }
};

/// What is proved about a watched object that has not been freed.
enum class Evidence : uint8_t {
    kUnexamined,  // no collection has looked at it
    kUnchecked,   // it is outside the young spaces, and no collection has covered its space since it got there
    kConfirmed,
};

inline constexpr size_t kSpaces = static_cast<size_t>(Space::kHumongous) + 1;

/// A newer recording may hold others.
inline Space known_space(Space space) { return static_cast<size_t>(space) < kSpaces ? space : Space::kUnknown; }

/// Each user of a Tracker derives from this. Its first four bytes fit in the padding at the end.
struct WatchedObject {
    uint64_t size_bytes = 0;    // at least 1
    uint64_t weight_bytes = 0;  // 0 if it is not watched
    uint64_t born_ns = 0;
    uint64_t old_since_ns = 0;  // as in a Survivor
    Memory memory = Memory::kJavaHeap;
    uint8_t bias_percent = 0;
    Space space = Space::kUnknown;  // below kSpaces, as is the next
    Space birth_space : 7 = Space::kUnknown;
    bool is_promoted : 1 = false;  // by a collection that heapsnoop did not force

    void set_from(const Sample& sample) {
        size_bytes = std::max<uint64_t>(sample.size_bytes, 1);
        weight_bytes = sample.live_weight_bytes;
        born_ns = old_since_ns = sample.time_ns;
        memory = sample.memory;
        bias_percent = sample.bias_percent;
        birth_space = space = known_space(sample.space);
        is_promoted = false;
    }

    void set_from(const Survivor& survivor) {
        set_from(survivor.sample);
        space = known_space(survivor.space);
        old_since_ns = survivor.old_since_ns;
        is_promoted = survivor.is_promoted;
    }

    Evidence evidence(const Horizons& horizons) const {
        const bool is_examined = horizons.young_basis && born_ns <= horizons.young_basis->young_horizon_ns;
        if (is_young(space)) return is_examined ? Evidence::kConfirmed : Evidence::kUnexamined;
        if (horizons.old_basis && old_since_ns <= horizons.old_basis->old_horizon_ns) return Evidence::kConfirmed;
        return is_examined ? Evidence::kUnchecked : Evidence::kUnexamined;
    }
};

}  // namespace heapsnoop::events
