// Tells from the birth times of one site's survivors whether it keeps growing. docs/estimates.md gives the reasoning.
#pragma once

#include <optional>
#include <span>

#include "analysis/tracked_object.h"

namespace heapsnoop::analysis {

/// Why a site that grows is only a suspect. Lesser doubts come first.
enum class Doubt : uint8_t {
    kNone,
    kUnconfirmed,  // its objects may be promoted garbage
    kFewSamples,
    kUneven,   // as when a cache is nearly full, or has begun to evict
    kRecent,   // it began too late in the recording
    kIdle,     // it stopped when the whole JVM did
    kResized,  // an array that has been replaced by larger ones, and whose next resize is not yet due
};

struct Growth {
    Doubt doubt = Doubt::kNone;
    Interval bytes_per_s;
    uint64_t since_ns = 0;
};

/// A dead object, and how long it may have lived.
struct Departed {
    uint64_t born_ns;
    uint64_t lifetime_ns;
    uint64_t size_bytes;
    uint64_t weight_bytes;
    uint32_t row;
};

struct SiteHistory {
    uint64_t from_ns;
    uint64_t to_ns;
    std::span<const TrackedObject> survivors;  // born in that range, in order of birth
    std::span<const Departed> departed;        // all that may have had a long lifetime, in order of birth
};

/// Less than this is never a leak.
inline constexpr uint64_t kLeastLeakSamples = 12;
inline constexpr uint64_t kLeastLeakBytes = 64 << 10;

inline uint64_t least_leak_bytes(const UnsampledBound& unsampled) {
    return std::max(kLeastLeakBytes, rounded(kLeastLeakSamples * static_cast<double>(unsampled.interval_bytes)));
}

std::optional<Growth> find_growth(const SiteHistory& site);

}  // namespace heapsnoop::analysis
