// Each new thread seeds HotSpot's one generator of draws with its own address (threadHeapSampler.hpp, every JDK). While
// threads come and go, addresses are reused and the same few draws repeat, so they are no longer random. They hit the
// same objects of each brief thread, and resonate with a periodic program.
//
// The Sampler then supplies the randomness. A draw is T e, where e is the generator's exponential number. After each
// event and each thread's start it sets T to M f, where f is an exponential number of its own. Whatever e is, the next
// draw M f e is exponential with mean M e. The thread reads its draw, divides by T to get e, and weighs its next event
// with M e. A new thread drew before the helper saw it, so its e is computed from its address.
//
// M is four fifths of the wanted interval, unless the JVM already runs finer. That gives 25% more events and 29% fewer
// samples, and costs up to a tenth more than a fixed interval at 16 KiB.
//
// If another thread changed T just before an event, e is unknown, and the next event stands for the distance drawn.
// That keeps the thread's total right, but moves weight to the site that follows. It happens to one event in five at
// 50,000 events a second from many threads.
#pragma once

#include <atomic>

#include "jvmti-map/hotspot/java_thread.h"

namespace helper {

class Reseeding {
public:
    void reset();
    void count_draw();
    void thread_started();
    void thread_ended() { has_ended_ = true; }

    /// Whether the generator may be where it has been before.
    bool draws_repeat() const;

    /// Compares a new thread's first draw with what its address would give at that interval.
    void check_seed(const JavaThread& thread, uint32_t interval_bytes);
    bool seed_is_confirmed() const { return is_confirmed_.load(std::memory_order_relaxed); }
    /// Whether several threads have failed to confirm it.
    bool seed_is_unknown() const { return !seed_is_confirmed() && failed_checks_.load(std::memory_order_relaxed) > 2; }

    /// A new thread's first draw, in intervals. Needs a confirmed seed.
    double first_draw(const JavaThread& thread) const;

    /// Whether HotSpot makes that many bytes of a draw at that interval.
    static bool scales_to(double draw, uint32_t interval_bytes, uint64_t drawn_bytes);

private:
    static constexpr size_t kSets = 4;
    static constexpr int kPlacesPerSet = 64;

    bool narrow_places(const JavaThread& thread, uint32_t interval_bytes, uint64_t more);
    int seed_place() const;

    std::atomic<bool> has_ended_, is_confirmed_;
    std::atomic<uint32_t> failed_checks_;
    // A run is the draws from one thread's start to the next. Threads may race on these, which only blurs an estimate.
    std::atomic<uint64_t> run_draws_, longest_run_draws_;
    // The seed is the address of a member that HotSpot does not export. Each bit is a word of the thread that may be
    // it.
    std::atomic<uint64_t> seed_places_[kSets];
};

}  // namespace helper
