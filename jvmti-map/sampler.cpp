#include "jvmti-map/sampler.h"

#include <sched.h>

#include <algorithm>
#include <atomic>

#include "jvmti-map/chance.h"
#include "jvmti-map/fineness.h"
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
    uint64_t unsampled_bytes;
};
thread_local Draw draw;

std::atomic<uint32_t> session, wanted_interval, jvm_interval;
std::atomic<bool> changing;
bool uses_tlabs;
bool miscounts;  // before JDK 25 (JDK-8356372)
bool is_jdk11;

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

void set_wanted_interval(uint32_t interval_bytes) {
    while (changing.exchange(true)) sched_yield();
    wanted_interval = interval_bytes;
    fineness::reset();
    set_jvm_interval(interval_bytes != 0 ? interval_bytes : HS_DEFAULT_INTERVAL_BYTES);
    changing = false;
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
    is_jdk11 = vm::major_version() < 12;
    uses_tlabs = vm::flag_is_on("UseTLAB");
    set_wanted_interval(interval_bytes);
    if (previous != 0) return HS_OK;
    session++;
    if (set_event(JVMTI_EVENT_THREAD_START, true) && set_event(JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, true)) return HS_OK;
    stop();
    return HS_JVMTI_REFUSED;
}

void stop() {
    if (wanted_interval == 0) return;
    set_event(JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, false);
    set_event(JVMTI_EVENT_THREAD_START, false);
    set_wanted_interval(0);
    heapsnoop_state.jvm_interval_bytes = 0;
    const jvmtiCapabilities capabilities = capability();
    jvmti->RelinquishCapabilities(&capabilities);
}

void thread_started(const JavaThread& thread) {
    note_draw(thread, 0);
    draw.previous_size_bytes = draw.unsampled_bytes = 0;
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
    } else if (is_jdk11 && known && begin_bytes - draw.from_bytes < draw.previous_size_bytes &&
               static_cast<double>(draw.previous_size_bytes) * per_interval < 12) {
        chance =
            chance_after_overshoot(static_cast<double>(begin_bytes - draw.from_bytes) * per_interval,
                                   size * per_interval, static_cast<double>(draw.previous_size_bytes) * per_interval);
    } else {
        chance = chance_within(size * per_interval);
    }

    double bytes = size / chance;

    // After an allocation outside the TLAB, JDK 11 samples nothing in the rest of that TLAB (JDK-8215113). The bytes by
    // which events are late are spread over the next few samples of objects that could have been in such a rest.
    if (is_jdk11 && known && begin_bytes > draw.mark_bytes) draw.unsampled_bytes += begin_bytes - draw.mark_bytes;
    if (draw.unsampled_bytes != 0 && in_tlab && size_bytes < thread.tlab_desired_bytes() / 3) {
        const uint64_t share_bytes = std::max(static_cast<uint64_t>(bytes) / 4, draw.unsampled_bytes / 64);
        const uint64_t paid_bytes = std::min(draw.unsampled_bytes, share_bytes);
        draw.unsampled_bytes -= paid_bytes;
        bytes += static_cast<double>(paid_bytes);
    }

    note_draw(thread, allocated_bytes);
    draw.previous_size_bytes = size_bytes;
    draw.previous_inside_tlab = in_tlab && !opens_tlab;
    return {bytes, bytes / uniform(), in_tlab};
}

uint8_t steer(const JavaThread& thread, uint64_t size_bytes, uint64_t weight_bytes) {
    const uint32_t wanted_bytes = wanted_interval, current_bytes = jvm_interval;
    if (!miscounts || wanted_bytes == 0) return 0;
    // JDK 11 misses about as much as later ones do with TLABs of half the size.
    const uint64_t tlab_bytes = uses_tlabs ? thread.tlab_desired_bytes() / (is_jdk11 ? 2 : 1) : 0;
    const auto advice = fineness::advise(wanted_bytes, current_bytes, size_bytes, weight_bytes, tlab_bytes);
    // Unless the helper's thread is changing the interval too.
    if (advice.interval_bytes != current_bytes && !changing.exchange(true)) {
        if (wanted_interval == wanted_bytes) set_jvm_interval(advice.interval_bytes);
        changing = false;
    }
    return static_cast<uint8_t>(std::min(advice.bias, 1.0) * 100 + 0.5);
}

}  // namespace helper::sampler
