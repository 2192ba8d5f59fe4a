// What grew outside the Java heap, beyond what a JVM takes as it warms up.
#pragma once

#include "analysis/profile.h"

namespace heapsnoop::analysis {

/// Where the threads or the class loaders that are still there came from.
struct Origin {
    events::FrameId site = 0;
    uint64_t samples = 0;
    bool only_loads = false;  // the line has classes loaded, and another may have made their loader
};

struct OutsideFinding {
    enum class Kind : uint8_t {
        kThreads,
        kClassLoaders,
        kDirectBuffers,
        kMalloc,
        kMappings,
        kMallocFree,
        kMetaspace,
        kStacks,
    };

    Kind kind = Kind::kMalloc;
    uint64_t before = 0, after = 0;  // a count for the first two kinds, and bytes for the others
    uint64_t bytes = 0;              // by which resident memory grew with it
    bool is_growing = false;
    uint64_t length_ns = 0;
    /// Only threads and loaders can be: bytes alone do not tell a leak from a cache that fills.
    bool is_leak = false;
    bool awaits_collection = false;  // none that unloads classes has examined the loaders
    std::optional<Origin> origin;

    bool is_count() const { return kind <= Kind::kClassLoaders; }
    bool is_native() const { return kind >= Kind::kDirectBuffers && kind <= Kind::kMappings; }
};

struct OutsideGrowth {
    explicit OutsideGrowth(const Profile& profile);

    /// Of all parts but the heap and files, warm-up included. Empty if the recording has not measured them.
    std::optional<uint64_t> bytes;
    std::vector<OutsideFinding> findings;  // leaks first, then the largest
};

/// The findings that `no leaks` must answer for. They say nothing about a part of the program.
std::vector<OutsideFinding> outside_findings_against(const Profile& profile);

}  // namespace heapsnoop::analysis
