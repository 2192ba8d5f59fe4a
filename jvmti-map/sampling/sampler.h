// Runs HotSpot's sampler, and says how many bytes each of its events stands for. Ideally each thread draws an
// exponential distance with mean T, and an object of s bytes stands for s / (1 - e^(-s/T)). HotSpot departs from that
// in seven ways.
//
// In every JDK:
// - A thread's first event may be forced, for bytes from before sampling was on. If it could be, it stands only for
//   itself.
// - Draws repeat while threads come and go. reseeding.h has the correction.
// Before JDK 25:
// - Objects outside a TLAB are passed over. adaptive_interval.h has the correction.
// - The unused part of a TLAB that a GC retired is charged to the thread's next object. Its chance is computed for its
//   size plus a TLAB.
// In JDK 11:
// - The draws from before sampling was first on are multiples of 355 KiB. Their events stand only for themselves.
// - A draw is shortened by the last event's overshoot. chance.h has the distribution that results.
// - After an allocation outside the TLAB, the rest of that TLAB is not sampled. The next samples make up for it.
//
// Where the layout that a correction reads is unconfirmed, the samples carry a bias instead.
#pragma once

#include <atomic>

#include "jvmti-map/hotspot/draws.h"
#include "jvmti-map/sampling/adaptive_interval.h"
#include "jvmti-map/sampling/jvm_interval.h"
#include "jvmti-map/sampling/reseeding.h"

namespace helper {

/// What is known of the distance that a thread drew at its last event.
struct Draw {
    uint32_t session;
    uint32_t pauses;
    /// Of the exponential distribution that it came from, or a stand-in if another thread was changing the interval.
    double mean_bytes = HS_DEFAULT_INTERVAL_BYTES;
    bool is_unsure;
    uint64_t from_bytes;  // the thread's allocation counter then
    uint64_t mark_bytes;  // the counter's value at which the next event is due
    uint64_t tlab_bytes;  // the size that its TLABs had then
    uint64_t previous_size_bytes;
    bool previous_inside_tlab;
    uint8_t early_events;  // how many are left, of a thread that is older than the session
    uint64_t random;
    uint64_t unsampled_bytes;
    double blind_share;  // a running mean
    // Of the last event, for `adapt`: the mean of the draw that led to it, and how far off its weight may be.
    double event_mean_bytes;
    double event_bias;
    uint64_t interval_set_ns;  // when this thread last changed the interval
};

struct SamplerEvent;

/// Each thread passes its own `Draw`. One thread starts and stops the sampler; any may call the rest.
class Sampler {
public:
    /// Starts sampling at least as finely as `interval_bytes`, or changes the interval. Correcting the JVM's bias never
    /// takes it below `finest_bytes`.
    hs_status start(Draw& draw, uint32_t interval_bytes, uint32_t finest_bytes);

    /// Gives the sampler back as it was found.
    void stop(Draw& draw);

    /// Threads have drawn their next events at the old interval, and allocate unseen from their TLABs. For
    /// HS_EVERY_OBJECT to hold at once, call this and then force a collection, which retires the TLABs.
    void clear_draws_in_next_pause() { clear_draws_ = true; }
    bool prove_draws(JNIEnv* jni) { return pending_draws_.prove(jni); }
    void pause_started();

    void thread_started(Draw& draw, const JavaThread& thread);
    void thread_ended() { reseeding_.thread_ended(); }

    struct Weight {
        double bytes;
        double priority_bytes;  // see hs_alloc
        bool in_tlab;
    };

    /// Every event must pass through here, on its own thread.
    Weight weigh(Draw& draw, const JavaThread& thread, uintptr_t address, uint64_t size_bytes);

    /// Called for the events that are kept. Makes the JVM sample more finely while its sampler is off the mark, and
    /// returns how far off it may still be for an object like this one.
    uint8_t adapt(Draw& draw, const JavaThread& thread, uint64_t size_bytes, uint64_t weight_bytes);

private:
    uint32_t advised_interval(uint32_t wanted_bytes) const;
    bool needs_random_interval(uint32_t wanted_bytes) const;
    bool repeats_unchecked() const;
    JvmInterval::Setting choose_interval(Draw& draw, uint32_t wanted_bytes);
    HS_RARE void renew_interval(Draw& draw);
    void set_wanted_interval(Draw& draw, uint32_t interval_bytes);
    void note_draw(Draw& draw, const JavaThread& thread, uint64_t allocated_bytes, JvmInterval::Setting setting);
    bool opens_first_tlab_since_gc(const Draw& draw, const JavaThread& thread, const SamplerEvent& event) const;
    double chance_of(const Draw& draw, const JavaThread& thread, const SamplerEvent& event) const;
    void find_mean(Draw& draw, const JavaThread& thread, const SamplerEvent& event, JvmInterval::Setting setting,
                   bool has_just_changed) const;
    double bias_of(const Draw& draw, const JavaThread& thread, const SamplerEvent& event) const;

    std::atomic<uint32_t> session_, pauses_so_far_, wanted_interval_, finest_interval_;
    std::atomic<uint32_t> fixed_interval_, mean_interval_;  // the last of each kind that the JVM was given
    std::atomic<bool> clear_draws_, draws_cleared_;
    hotspot::PendingDraws pending_draws_;
    JvmInterval jvm_interval_;
    Reseeding reseeding_;
    AdaptiveInterval adaptive_interval_;
};

}  // namespace helper
