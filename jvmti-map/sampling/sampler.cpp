#include "jvmti-map/sampling/sampler.h"

#include <algorithm>

#include "jvmti-map/sampling/chance.h"

namespace helper {

struct SamplerEvent {
    uint64_t size_bytes;
    uint64_t begin_bytes;  // the thread's allocation counter before the object
    bool in_tlab, opens_tlab;
    bool draw_known;
};

namespace {

using hotspot::layout;

constexpr uint8_t kEarlyEvents = 8;

/// After an allocation outside the TLAB, JDK 11 samples nothing in the rest of that TLAB (JDK-8215113). The bytes by
/// which events are late are spread over the next few samples of objects that could have been in such a rest.
HS_RARE double make_up_for_blind_spots(Draw& draw, const JavaThread& thread, const SamplerEvent& event,
                                       double weight_bytes) {
    constexpr double kMeanOverBytes = 64 << 20;
    const uint64_t late_bytes = event.begin_bytes - std::min(event.begin_bytes, draw.mark_bytes);
    draw.unsampled_bytes += late_bytes;
    draw.blind_share = draw.blind_share * std::max(0.0, 1 - weight_bytes / kMeanOverBytes) +
                       static_cast<double>(late_bytes) / kMeanOverBytes;
    if (event.size_bytes >= thread.tlab_desired_bytes() / 3) return 0;
    const uint64_t share_bytes = std::max(static_cast<uint64_t>(weight_bytes) / 4, draw.unsampled_bytes / 64);
    const uint64_t paid_bytes = std::min(draw.unsampled_bytes, share_bytes);
    draw.unsampled_bytes -= paid_bytes;
    return static_cast<double>(paid_bytes);
}

/// The distance that an event has just drawn. JDK 11 takes the event's overshoot off a longer draw. Where both a long
/// and a short one explain what is left, this picks one by their odds.
HS_RARE double distance_drawn(Draw& draw, const JavaThread& thread, const SamplerEvent& event,
                              uint32_t interval_bytes) {
    const auto left_bytes = static_cast<double>(thread.drawn_bytes());
    if (!layout.has_jdk11_sampler) return left_bytes;
    const uint64_t end_bytes = event.begin_bytes + event.size_bytes;
    const bool has_mark = event.draw_known && !(event.in_tlab && !event.opens_tlab) && draw.mark_bytes <= end_bytes;
    const auto overshoot_bytes =
        static_cast<double>(has_mark ? std::min(end_bytes - draw.mark_bytes, event.size_bytes) : event.size_bytes);
    const double odds = 1 - chance_within(overshoot_bytes / interval_bytes);
    return left_bytes > overshoot_bytes || uniform(draw.random) * (1 + odds) < odds ? left_bytes + overshoot_bytes
                                                                                    : left_bytes;
}

jvmtiCapabilities sampling_capability() {
    jvmtiCapabilities capabilities{};
    capabilities.can_generate_sampled_object_alloc_events = 1;
    return capabilities;
}

}  // namespace

uint32_t Sampler::advised_interval(uint32_t wanted_bytes) const {
    return std::min<uint32_t>(wanted_bytes, std::max<uint32_t>(adaptive_interval_.coarsest_bytes(), finest_interval_));
}

bool Sampler::needs_random_interval(uint32_t wanted_bytes) const {
    return reseeding_.draws_repeat() && reseeding_.seed_is_confirmed() && wanted_bytes > 2 * HS_EVERY_OBJECT;
}

bool Sampler::repeats_unchecked() const { return reseeding_.draws_repeat() && reseeding_.seed_is_unknown(); }

/// A draw is the product of the interval and the generator's exponential number. While that number is not random, the
/// interval is made exponential instead. Light events are then thinned, and a finer mean spends what that saves.
JvmInterval::Setting Sampler::choose_interval(Draw& draw, uint32_t wanted_bytes) {
    if (wanted_bytes == 0) return {};
    const uint32_t advised_bytes = advised_interval(wanted_bytes);
    // This blurs the repeats, which are then left to the bias.
    if (repeats_unchecked())
        return {advised_bytes - static_cast<uint32_t>(advised_bytes * uniform(draw.random) * 0.49)};
    if (!needs_random_interval(wanted_bytes)) return {fixed_interval_ = advised_bytes};
    const uint32_t mean_bytes =
        std::min(advised_bytes, std::max<uint32_t>(wanted_bytes - wanted_bytes / 5, finest_interval_));
    mean_interval_.store(mean_bytes, std::memory_order_relaxed);
    return {
        std::max<uint32_t>(static_cast<uint32_t>(mean_bytes * exponential(uniform(draw.random))), 2 * HS_EVERY_OBJECT),
        true};
}

/// For any thread. One that was held up may be too late with its choice, and then chooses again.
HS_RARE void Sampler::renew_interval(Draw& draw) {
    uint32_t wanted_bytes = 0;
    do {
        wanted_bytes = wanted_interval_;
        draw.interval_set_ns = jvm_interval_.set(choose_interval(draw, wanted_bytes));
    } while (wanted_bytes != wanted_interval_);
}

void Sampler::set_wanted_interval(Draw& draw, uint32_t interval_bytes) {
    wanted_interval_ = interval_bytes;
    if (interval_bytes == 0) adaptive_interval_.reset();
    if (interval_bytes != HS_EVERY_OBJECT) clear_draws_ = draws_cleared_ = false;
    renew_interval(draw);
}

/// `setting` was in force for the draw. A random one serves once.
void Sampler::note_draw(Draw& draw, const JavaThread& thread, uint64_t allocated_bytes, JvmInterval::Setting setting) {
    draw.session = session_.load(std::memory_order_relaxed);
    draw.pauses = pauses_so_far_.load(std::memory_order_relaxed);
    draw.from_bytes = allocated_bytes;
    draw.tlab_bytes = thread.tlab_desired_bytes();
    draw.mark_bytes = allocated_bytes + thread.drawn_bytes();
    if (setting.is_random || needs_random_interval(wanted_interval_.load(std::memory_order_relaxed)))
        renew_interval(draw);
}

bool Sampler::opens_first_tlab_since_gc(const Draw& draw, const JavaThread& thread, const SamplerEvent& event) const {
    if (!event.opens_tlab || event.begin_bytes == 0) return false;
    const uint32_t refills = thread.tlab_refills_since_gc();
    return refills != 0 ? refills == 1 : draw.pauses != pauses_so_far_.load(std::memory_order_relaxed);
}

double Sampler::chance_of(const Draw& draw, const JavaThread& thread, const SamplerEvent& event) const {
    const double per_interval = 1 / draw.mean_bytes;
    const auto intervals = [&](uint64_t bytes) { return static_cast<double>(bytes) * per_interval; };
    if (draws_cleared_.load(std::memory_order_relaxed)) return 1;
    // The JVM may force a thread's first event, to make up for bytes from before sampling was on.
    if (!event.draw_known && (event.opens_tlab || (!event.in_tlab && !layout.sampler_miscounts))) return 1;
    // JDK 11 fills its table of logarithms only when sampling starts, so earlier draws are all multiples of 355 KiB.
    if (layout.has_jdk11_sampler && draw.session == 0) return 1;
    // The unused part of the TLAB that a GC retired counts as allocated, and is charged to the next object. That GC
    // may have shrunk the TLABs.
    if (layout.sampler_miscounts && opens_first_tlab_since_gc(draw, thread, event)) {
        return chance_within(intervals(event.size_bytes + std::max(draw.tlab_bytes, thread.tlab_desired_bytes())));
    }
    constexpr double kLongestDraw = 12;
    const uint64_t distance_bytes = event.begin_bytes - draw.from_bytes;
    if (layout.has_jdk11_sampler && event.draw_known && distance_bytes < draw.previous_size_bytes &&
        intervals(draw.previous_size_bytes) < kLongestDraw) {
        return chance_after_overshoot(intervals(distance_bytes), intervals(event.size_bytes),
                                      intervals(draw.previous_size_bytes), draw.previous_inside_tlab);
    }
    return chance_within(intervals(event.size_bytes));
}

/// Of the draw that an event has just made. If the interval was another, the next event stands for the distance, which
/// keeps the thread's total right.
void Sampler::find_mean(Draw& draw, const JavaThread& thread, const SamplerEvent& event, JvmInterval::Setting setting,
                        bool has_just_changed) const {
    constexpr double kLargestNumber = 18.1;  // that HotSpot's generator gives
    draw.mean_bytes = setting.jvm_bytes();
    draw.is_unsure = false;
    if (!setting.is_random) return;
    const double distance_bytes = std::max(1.0, distance_drawn(draw, thread, event, setting.bytes));
    const double number = distance_bytes / setting.bytes;
    draw.is_unsure = has_just_changed || number > kLargestNumber;
    draw.mean_bytes = draw.is_unsure ? distance_bytes : number * mean_interval_.load(std::memory_order_relaxed);
}

/// How far off an event's weight may be because a correction lacks what it needs.
double Sampler::bias_of(const Draw& draw, const JavaThread& thread, const SamplerEvent& event) const {
    constexpr double kUnbounded = 2.5;  // about the most that a sample can carry
    if (draws_cleared_.load(std::memory_order_relaxed)) return 0;
    if (repeats_unchecked()) return kUnbounded;
    // Without the threads' counters, nothing shows what they allocated before their first events.
    if (draw.early_events != 0 && thread.allocated_bytes() == 0) return kUnbounded;
    if (layout.sampler_miscounts && layout.uses_tlabs && thread.tlab_desired_bytes() == 0) return 1;
    if (layout.has_jdk11_sampler && layout.uses_tlabs && thread.drawn_bytes() == 0) return 1;
    if (layout.sampler_miscounts && thread.tlab_refills_since_gc() == 0 &&
        opens_first_tlab_since_gc(draw, thread, event))
        return 1;
    // The distance as a mean is right for objects that are much smaller or larger.
    const double size_in_means = draw.is_unsure ? static_cast<double>(event.size_bytes) / draw.mean_bytes : 0;
    return (size_in_means > 1 ? 1 / size_in_means : size_in_means) / 2;
}

hs_status Sampler::start(Draw& draw, uint32_t interval_bytes, uint32_t finest_bytes) {
    const uint32_t previous = wanted_interval_;
    if (finest_interval_.exchange(finest_bytes) == finest_bytes && previous == interval_bytes) return HS_OK;
    const jvmtiCapabilities capabilities = sampling_capability();
    if (jvmti->AddCapabilities(&capabilities) != JVMTI_ERROR_NONE) return HS_SAMPLER_TAKEN;
    if (previous == 0) reseeding_.reset();
    set_wanted_interval(draw, interval_bytes);
    if (previous != 0) return HS_OK;
    session_++;
    if (set_event(JVMTI_EVENT_THREAD_START, true) && set_event(JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, true)) return HS_OK;
    stop(draw);
    return HS_JVMTI_REFUSED;
}

void Sampler::stop(Draw& draw) {
    if (wanted_interval_ == 0) return;
    set_event(JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, false);
    set_event(JVMTI_EVENT_THREAD_START, false);
    set_wanted_interval(draw, 0);
    const jvmtiCapabilities capabilities = sampling_capability();
    jvmti->RelinquishCapabilities(&capabilities);
}

void Sampler::pause_started() {
    pauses_so_far_.fetch_add(1, std::memory_order_relaxed);
    if (!clear_draws_.exchange(false)) return;
    pending_draws_.clear_all();
    draws_cleared_ = true;
}

void Sampler::thread_started(Draw& draw, const JavaThread& thread) {
    const JvmInterval::Setting setting = jvm_interval_.current();
    draw = {.mean_bytes = static_cast<double>(setting.jvm_bytes()), .interval_set_ns = draw.interval_set_ns};
    reseeding_.check_seed(thread, setting.jvm_bytes());
    // The thread drew when it was created, and the interval may have changed many times since.
    if (reseeding_.seed_is_confirmed() && setting.is_random) {
        const double number = reseeding_.first_draw(thread);
        const uint32_t fixed_bytes = fixed_interval_;
        const bool was_fixed = Reseeding::scales_to(number, fixed_bytes, thread.drawn_bytes());
        draw.mean_bytes = was_fixed ? fixed_bytes : std::max(1.0, number * mean_interval_);
    }
    reseeding_.thread_started();
    note_draw(draw, thread, 0, setting);
    if (repeats_unchecked()) renew_interval(draw);
}

Sampler::Weight Sampler::weigh(Draw& draw, const JavaThread& thread, uintptr_t address, uint64_t size_bytes) {
    const JvmInterval::Setting setting = jvm_interval_.current();
    const bool has_just_changed = setting.is_random && jvm_interval_.has_just_changed(draw.interval_set_ns);
    const bool in_tlab = address >= thread.tlab_start() && address < thread.tlab_top();
    const uint64_t allocated_bytes = thread.allocated_bytes();
    const SamplerEvent event{size_bytes, allocated_bytes - size_bytes, in_tlab,
                             in_tlab && address == thread.tlab_start(),
                             draw.session == session_.load(std::memory_order_relaxed)};
    const auto size = static_cast<double>(size_bytes);
    double bytes = size / chance_of(draw, thread, event);
    if (!event.draw_known) {
        draw.unsampled_bytes = 0;
        draw.early_events = kEarlyEvents;
    } else if (layout.has_jdk11_sampler && thread.drawn_bytes() != 0) {
        bytes += make_up_for_blind_spots(draw, thread, event, bytes);
    }
    draw.event_bias = bias_of(draw, thread, event);
    draw.event_mean_bytes = draw.mean_bytes;
    if (draw.early_events != 0) draw.early_events--;

    find_mean(draw, thread, event, setting, has_just_changed);
    reseeding_.count_draw();
    note_draw(draw, thread, allocated_bytes, setting);
    draw.previous_size_bytes = size_bytes;
    draw.previous_inside_tlab = in_tlab && !event.opens_tlab;
    return {bytes, bytes / uniform(draw.random), in_tlab};
}

uint8_t Sampler::adapt(Draw& draw, const JavaThread& thread, uint64_t size_bytes, uint64_t weight_bytes) {
    // JDK 11 misses about as much as later ones do with TLABs of half the size.
    const uint64_t tlab_bytes = layout.sampler_miscounts && layout.uses_tlabs
                                    ? thread.tlab_desired_bytes() / (layout.has_jdk11_sampler ? 2 : 1)
                                    : 0;
    // Which objects were in a blind spot is a guess.
    const double missed_share = std::max(
        adaptive_interval_.observe(draw.event_mean_bytes, size_bytes, weight_bytes, tlab_bytes), draw.blind_share);
    const JvmInterval::Setting setting = jvm_interval_.current();
    const uint32_t advised_bytes = advised_interval(wanted_interval_);
    if (!setting.is_random && (advised_bytes < setting.bytes || advised_bytes / 2 >= setting.bytes))
        renew_interval(draw);
    return (static_cast<uint32_t>(std::max(std::min(missed_share, 1.0), draw.event_bias) * 200) + 1) / 2;
}

}  // namespace helper
