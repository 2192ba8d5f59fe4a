#pragma once

#include <functional>
#include <memory>

#include "capture/lease.h"
#include "events/events.h"

namespace heapsnoop::capture {

struct JoinedRecording;

enum class LiveTracking : uint8_t { kWhereHarmless, kOn, kOff };

/// Of a Session.
struct Options {
    uint64_t interval_bytes = HS_DEFAULT_INTERVAL_BYTES;
    LiveTracking live = LiveTracking::kWhereHarmless;
    hs_stack_mode stacks = HS_STACKS_AUTO;
    bool collect_at_end = false;
    bool perf_map = false;
    bool native_frames = false;
    bool off_heap = false;
    /// Unless 0, the interval is only where it starts: it is steered to hold this rate.
    uint64_t samples_per_second = 0;
    /// Without a rate: the interval is the coarsest, and a JVM that allocates slowly is sampled more finely.
    bool refines_when_slow = false;
    /// With a rate: cost comes before accuracy, and the interval is the finest that the rate may lead to.
    bool on_budget = false;
    /// Unless 0, the rate is that of the stream, and survivors are as finely sampled as this share of the JVM's CPU
    /// time allows. The owner must `charge` the session. Only on a budget.
    double cpu_share = 0;
    /// Whether `begin_segment` will be called.
    bool has_segments = false;
    /// The longest wait for an answer of the JVM, other than a forced collection.
    std::chrono::seconds timeout = Lease::kDefaultTimeout;
    uint32_t max_watched = HS_MAX_WATCHED;
    /// With HS_STACKS_VERIFY: gets the walked stack and JVMTI's, where they differ.
    std::function<void(events::StackId, events::StackId)> on_difference;
    /// The stream begins with a checkpoint of its live objects, and goes on with its times. Ignored unless it is of the
    /// same helper, has sampled the same memory, and live objects are tracked.
    std::shared_ptr<const JoinedRecording> joined;
};

}  // namespace heapsnoop::capture
