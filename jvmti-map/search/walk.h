#pragma once

#include "jvmti-map/search/classes.h"
#include "jvmti-map/search/targets.h"

namespace helper::search {

/// The methods whose locals are roots. An index here is an edge's `member`.
class Methods {
public:
    uint16_t index_of(jmethodID method) {
        constexpr size_t kMaxProbes = 16;
        for (size_t probe = 0; probe < kMaxProbes && method != nullptr && slots_.capacity() != 0; probe++) {
            const size_t index = mix(reinterpret_cast<uintptr_t>(method), probe) % slots_.capacity();
            if (slots_[index] == nullptr) slots_[index] = method;
            if (slots_[index] == method) return index;
        }
        return kUnknownMember;
    }
    jmethodID at(uint32_t index) const { return index < slots_.capacity() ? slots_[index] : nullptr; }

private:
    Mapped<jmethodID> slots_{16384};
};

/// What lasts from one pause of a search to the next.
struct Search {
    jvmtiEnv* tags;
    Channel& channel;
    Classes classes;
    Targets targets;
    Methods methods;

    // Instances of the aimed classes are sampled by size, ever more thinly.
    uint64_t threshold_bytes = 8;
    uint64_t instance_hits = 0;

    /// An upper estimate for a tag, its handles and its entry here.
    uint64_t held_bytes() const { return (classes.size() + targets.size()) * 160; }
};

/// Follows the strong references from the roots in one pause, and sends the edges and hits. It tags nothing.
Outcome walk(Search& search, const Command& command);

}  // namespace helper::search
