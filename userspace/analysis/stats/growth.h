// Tells from the birth times of one site's survivors whether it keeps growing.
//
// The time from the oldest survivor to the last collection is cut into quarters, and the survivors are weighed by their
// quarter of birth. So are the dead that may have lived for a quarter. A site is not growing if:
// - its survivors are few, or all from the last moments, as those of requests in flight are;
// - its last survivor is long past, as in a full cache;
// - the last quarter has much less than the middle two, as in a cache that fills ever more slowly;
// - its oldest survivor is just where the deaths have got to, as with a queue, expiry or a buffer that is flushed;
// - an early quarter has less than the third and deaths explain that, as with eviction.
// Where the estimate shows such a deficit and its 95% interval does not, the site is a suspect. The rate is a mean,
// also for a leak that speeds up. Growth in steps, and an array that is replaced by larger ones, have rules of their
// own.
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
    kResized,  // an array that has been replaced by larger ones, and is not seen to fill up
    kFewSteps,
    kUnreleased,  // a weak map or a finalizer may be about to let go of its objects
    kReplacing,   // its objects may only take the place of older ones
    kNarrowed,    // the whole recording does not show a leak there
    // These two are not seen to grow at the end.
    kStopped,  // it kept much, and then no more
    kBacklog,  // its older objects die, but it may hold more and more
};

inline bool is_growing(Doubt doubt) { return doubt != Doubt::kIdle && doubt < Doubt::kStopped; }

struct Growth {
    Doubt doubt = Doubt::kNone;
    Interval bytes_per_s;
    uint64_t since_ns = 0;
    uint64_t until_ns = 0;
    /// The usual time between two of its allocations, or 0 for an array that is resized.
    uint64_t period_ns = 0;
    bool lasts_past_half = true;  // of the range
    /// Chance explains its Doubt::kUneven as well as eviction does. Eviction would leave the heap level.
    bool is_nearly_even = false;
    bool falls_behind = false;  // its older objects die, but ever later
    /// Of an array that is copied for every addition: by how much it has grown.
    uint64_t copied_gain_bytes = 0;
};

/// A dead object, and how long it may have lived.
struct Departed {
    uint64_t born_ns;
    uint64_t lifetime_ns;
    uint64_t size_bytes;
    uint64_t weight_bytes;
    uint32_t row;
    uint64_t least_lifetime_ns;  // that a collection saw
};

/// How much of an array was in use at one time. Its birth and size identify it.
struct Fill {
    uint64_t born_ns;
    uint64_t size_bytes;
    uint64_t time_ns;
    uint64_t used_bytes;
};

struct SiteHistory {
    uint64_t from_ns;
    uint64_t to_ns;
    std::span<const TrackedObject> survivors;  // born in that range, in order of birth
    std::span<const Departed> departed;        // all that may have had a long lifetime, in order of birth
    uint64_t least_bytes;                      // see least_leak_bytes
    std::span<const Fill> fills;               // of any site, in order of time
};

inline constexpr uint64_t kLeastSuspectSamples = 5;
/// Less than this is never a leak.
inline constexpr uint64_t kLeastLeakSamples = 12;
inline constexpr uint64_t kLeastLeakBytes = 64 << 10;

/// A site that holds this much is listed even if it no longer grows.
inline constexpr double kMuchBytes = 16 << 20;

inline uint64_t least_leak_bytes(const UnsampledBound& unsampled) {
    return std::max(kLeastLeakBytes, rounded(kLeastLeakSamples * static_cast<double>(unsampled.interval_bytes)));
}

std::optional<Growth> find_growth(const SiteHistory& site);

// The rest is for a site with survivors.

/// Whether they are all from the last moments, as those of the requests in flight are.
bool is_in_flight(const SiteHistory& site);

/// Of a site that is not seen to grow: what it has kept, unless that is little or proved to be level.
std::optional<Growth> find_remainder(const SiteHistory& site);

/// At the mean rate between the first survivor and the last.
Growth mean_growth(const SiteHistory& site, Doubt doubt);

}  // namespace heapsnoop::analysis
