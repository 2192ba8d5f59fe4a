#include "jvmti-map/sampler.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "jvmti-map/vm.h"

namespace helper::sampler {
namespace {

/// What is known of the distance that a thread drew at its last event.
struct Draw {
    uint32_t session;
    uint32_t interval_bytes;
    uint64_t from_bytes;  // the thread's allocation counter then
    uint64_t mark_bytes;  // the counter's value at which the next event is due
    uint64_t previous_size_bytes;
    bool previous_inside_tlab;
    uint64_t random;
    uint64_t passed_bytes, late_bytes;  // not yet added to the window
};
thread_local Draw draw;

std::atomic<uint32_t> session, wanted_interval, jvm_interval;
std::atomic<uint64_t> window_bytes, window_late_bytes;
bool miscounts;  // before JDK 25 (JDK-8356372)
bool subtracts_overshoot;

/// 1 - e^-x, to seven digits. The helper cannot count on libm.
double chance_within(double x) {
    if (x > 20) return 1;
    int halvings = 0;
    for (; x > 1.0 / 64; x /= 2) halvings++;
    double chance = x * (1 - x / 2 * (1 - x / 3 * (1 - x / 4)));
    for (; halvings > 0; halvings--) chance *= 2 - chance;
    return chance;
}

double uniform() {
    if (draw.random == 0) draw.random = mix(now_ns(), reinterpret_cast<uintptr_t>(&draw));
    draw.random += 0xa0761d6478bd642f;
    return static_cast<double>((mix(draw.random, draw.random) >> 11) + 1) * 0x1p-53;
}

/// JDK 11 shortens a draw by the overshoot of the event before it, if the draw is longer than that. This is the
/// chance that such a draw exceeds x. Both are in units of the interval.
double survival(double x, double overshoot) {
    return 1 - chance_within(x + overshoot) + std::max(0.0, chance_within(overshoot) - chance_within(x));
}

/// The chance that JDK 11 samples an object that begins `distance` after the previous event, given no event between.
double chance_after_overshoot(double distance, double size, double previous_size) {
    if (draw.previous_inside_tlab) {
        return 1 - survival(distance + size, previous_size) / survival(distance, previous_size);
    }
    // Elsewhere the overshoot is the part of the previous object behind its mark. Average over where that mark fell.
    constexpr int kSteps = 8;
    const double step = std::min(previous_size, 6.0) / kSteps;
    double before = 0, after = 0;
    for (int i = 0; i < kSteps; i++) {
        const double share = chance_within((i + 1) * step) - chance_within(i * step);
        const double overshoot = previous_size - (i + 0.5) * step;
        before += share * survival(distance, overshoot);
        after += share * survival(distance + size, overshoot);
    }
    return 1 - after / before;
}

void set_jvm_interval(uint32_t interval_bytes) {
    jvmti->SetHeapSamplingInterval(static_cast<jint>(interval_bytes));
    jvm_interval = interval_bytes;
    heapsnoop_state.jvm_interval_bytes = interval_bytes;
}

void note_draw(const JavaThread& thread, uint64_t allocated_bytes) {
    draw.session = session.load(std::memory_order_relaxed);
    draw.interval_bytes = jvm_interval.load(std::memory_order_relaxed);
    draw.from_bytes = allocated_bytes;
    draw.mark_bytes = allocated_bytes + thread.drawn_bytes();
}

jvmtiCapabilities capability() {
    jvmtiCapabilities capabilities{};
    capabilities.can_generate_sampled_object_alloc_events = 1;
    return capabilities;
}

}  // namespace

hs_status start(uint32_t interval_bytes) {
    const uint32_t previous = wanted_interval;
    if (previous == interval_bytes) return HS_OK;
    const jvmtiCapabilities capabilities = capability();
    if (jvmti->AddCapabilities(&capabilities) != JVMTI_ERROR_NONE) return HS_SAMPLER_TAKEN;
    miscounts = vm::major_version() < 25;
    subtracts_overshoot = vm::major_version() < 12;
    wanted_interval = interval_bytes;
    set_jvm_interval(getenv("HS_R") ? atoi(getenv("HS_R")) : interval_bytes);
    if (previous != 0) return HS_OK;
    session++;
    if (set_event(JVMTI_EVENT_THREAD_START, true) && set_event(JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, true)) return HS_OK;
    stop();
    return HS_JVMTI_REFUSED;
}

void stop() {
    if (wanted_interval.exchange(0) == 0) return;
    if (getenv("HS_R")) fprintf(stderr, "late %.2f%%\n", 100.0 * window_late_bytes / window_bytes);
    set_event(JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, false);
    set_event(JVMTI_EVENT_THREAD_START, false);
    jvmti->SetHeapSamplingInterval(HS_DEFAULT_INTERVAL_BYTES);
    heapsnoop_state.jvm_interval_bytes = 0;
    const jvmtiCapabilities capabilities = capability();
    jvmti->RelinquishCapabilities(&capabilities);
}

void thread_started(const JavaThread& thread) {
    note_draw(thread, 0);
    draw.previous_size_bytes = 0;
}

Weight weigh(const JavaThread& thread, uintptr_t address, uint64_t size_bytes) {
    const uint64_t allocated_bytes = thread.allocated_bytes();
    const uint64_t begin_bytes = allocated_bytes - size_bytes;
    const bool in_tlab = address >= thread.tlab_start() && address < thread.tlab_top();
    const bool opens_tlab = in_tlab && address == thread.tlab_start();
    const double per_interval = 1.0 / (draw.interval_bytes != 0 ? draw.interval_bytes : HS_DEFAULT_INTERVAL_BYTES);
    const auto size = static_cast<double>(size_bytes);
    const bool known = draw.session == session.load(std::memory_order_relaxed);

    double chance = 0;
    if (!known && (opens_tlab || (!in_tlab && !miscounts))) {
        // The JVM may force a thread's first event, to make up for bytes from before sampling was on.
        chance = 1;
    } else if (miscounts && opens_tlab && thread.tlab_refills_since_gc() == 1 && begin_bytes != 0) {
        // The unused part of the TLAB that a GC retired counts as allocated, and is charged to the next object.
        chance = chance_within((size + static_cast<double>(thread.tlab_desired_bytes())) * per_interval);
    } else if (subtracts_overshoot && known && begin_bytes - draw.from_bytes < draw.previous_size_bytes &&
               static_cast<double>(draw.previous_size_bytes) * per_interval < 12) {
        chance =
            chance_after_overshoot(static_cast<double>(begin_bytes - draw.from_bytes) * per_interval,
                                   size * per_interval, static_cast<double>(draw.previous_size_bytes) * per_interval);
    } else {
        chance = chance_within(size * per_interval);
    }

    if (miscounts && known) {
        draw.passed_bytes += allocated_bytes - draw.from_bytes;
        if (begin_bytes > draw.mark_bytes) draw.late_bytes += begin_bytes - draw.mark_bytes;
    }
    note_draw(thread, allocated_bytes);
    draw.previous_size_bytes = size_bytes;
    draw.previous_inside_tlab = in_tlab && !opens_tlab;
    const double bytes = size / chance;
    return {bytes, bytes / uniform(), in_tlab};
}

uint8_t steer(const JavaThread&, const Weight&, uint64_t) {
    window_bytes += draw.passed_bytes;
    window_late_bytes += draw.late_bytes;
    draw.passed_bytes = draw.late_bytes = 0;
    return 0;
}

}  // namespace helper::sampler
