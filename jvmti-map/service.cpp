#include "jvmti-map/service.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "jvmti-map/allocation.h"
#include "jvmti-map/instances.h"
#include "jvmti-map/liveness/usage_after_collection.h"
#include "jvmti-map/off_heap_setup.h"

namespace helper::service {
namespace {

constexpr int kTickMs = 250;
constexpr uint64_t kNsPerMs = 1'000'000;
constexpr uint64_t kRestPerPoll = 8;  // so that polling takes a ninth of this thread's time at most

/// What all consumers together ask for.
struct Demand {
    uint32_t wants = 0;
    uint32_t interval_bytes = 0;
    uint32_t live_interval_bytes = 0;
    uint32_t max_watched = 0;
    uint32_t finest_bytes = UINT32_MAX;  // that the JVM may sample at
    off_heap::Tracker::Demand off_heap;

    void add(const hs_request& held) {
        const auto finer = [&](uint32_t other) {
            return other == 0 ? held.interval_bytes : std::min(other, held.interval_bytes);
        };
        wants |= held.wants;
        off_heap.add(held);
        if ((held.wants & HS_WANT_SAMPLES) != 0) {
            interval_bytes = finer(interval_bytes);
            const uint32_t events = held.max_events_per_sample;
            finest_bytes = std::min(finest_bytes, events != 0 ? held.interval_bytes / events : 0);
        }
        if ((held.wants & HS_WANT_LIVE) != 0) {
            live_interval_bytes = finer(live_interval_bytes);
            max_watched = std::max(max_watched, held.max_watched);
        }
    }
    bool has(hs_want want) const { return (wants & want) != 0; }
};

bool can_sample() { return hotspot::layout.has(HS_NEED_HANDLES | HS_NEED_FLAGS); }

Demand gather_demand() {
    Demand demand;
    for (const Lease& lease : instances.leases.all()) demand.add(lease.held);
    if (!can_sample()) return demand;
    const bool traces_liveness = (heapsnoop_semaphore_free | heapsnoop_semaphore_move | heapsnoop_semaphore_watch) != 0;
    if (traces_liveness || (heapsnoop_semaphore_alloc | heapsnoop_semaphore_gc | heapsnoop_semaphore_pause) != 0) {
        const bool watch = traces_liveness && heap::tracking() != heap::Tracking::kPollIfForced;
        const uint32_t wants = watch ? HS_WANT_SAMPLES | HS_WANT_LIVE : HS_WANT_SAMPLES;
        demand.add({HS_ACTION_HOLD, wants, HS_DEFAULT_INTERVAL_BYTES, HS_MAX_WATCHED});
    }
    return demand;
}

void set_observing(bool on) {
    if (instances.observing.exchange(on) == on) return;
    if (on) instances.pause_observer.reset();
    heapsnoop_state.heap_after_collection_bytes = 0;
    // In this order, no pause is seen to start and not to finish.
    for (const jvmtiEvent event :
         {JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, JVMTI_EVENT_GARBAGE_COLLECTION_START, JVMTI_EVENT_THREAD_END}) {
        set_event(event, on);
    }
}

/// On generational ZGC an object has a handle only if it cannot be followed by address, and a consumer has asked.
void configure_following(JNIEnv* jni, const Demand& demand) {
    const bool by_address = heap::tracking() == heap::Tracking::kByAddress;
    tables.watched.forbid_handles(by_address ||
                                  (heap::tracking() == heap::Tracking::kPollIfForced && !demand.has(HS_WANT_HANDLES)));
    if (!instances.exiting) instances.z_follower.keep_witnesses(jni, by_address && demand.live_interval_bytes != 0);
}

/// Until that is first asked for, its tables are not touched.
bool configure_off_heap(JNIEnv* jni, const off_heap::Tracker::Demand& demand) {
    instances.filter.samples_off_heap = demand.interval_bytes != 0;
    if (demand.interval_bytes == 0 && tables.off_heap.pid == 0) return true;
    return off_heap::prepare_hooks(jni) && tables.off_heap.configure(demand);
}

/// Brings the helper in line with its leases. What it cannot undo yet, because a thread is in the middle of a sample,
/// it undoes in a later round.
hs_status apply_demand(JNIEnv* jni) {
    const Demand demand = gather_demand();
    std::atomic_ref(heapsnoop_state.leases) = instances.leases.all().size();
    hs_status status = HS_OK;
    // It makes Java objects, so it comes before sampling starts.
    if (!instances.exiting) instances.out_of_memory.listen(jni, demand.interval_bytes != 0);
    if (demand.interval_bytes != 0) set_observing(true);
    configure_following(jni, demand);
    tables.watched.configure(demand.live_interval_bytes, demand.max_watched);
    allocation::configure(demand.interval_bytes, demand.wants);
    if (demand.interval_bytes != 0) {
        status = instances.sampler.start(this_thread().draw, demand.interval_bytes, demand.finest_bytes);
    } else {
        instances.sampler.stop(this_thread().draw);
    }
    if (demand.live_interval_bytes == 0) instances.maintainer.drop_all(jni);
    if (demand.interval_bytes == 0 && allocation::idle()) {
        instances.maintainer.drop_all(jni);
        if (instances.observing) tables.class_names.forget_all(jni);
        set_observing(false);
    }
    if (!instances.exiting) instances.forced_gc.collect_at_exit(jni, demand.has(HS_WANT_GC_AT_EXIT));
    if (!configure_off_heap(jni, demand.off_heap)) status = HS_MALLOC_NOT_REDIRECTED;
    if (!instances.perf_map.keep(demand.wants)) status = HS_PERF_MAP_FAILED;
    return status;
}

/// Returns how long to wait for a cycle of generational ZGC that is still moving objects. No event says when it ends.
int follow_z_cycles(JNIEnv* jni) {
    if (heap::tracking() != heap::Tracking::kByAddress) return kTickMs;
    const uint64_t start_ns = now_ns();
    if (instances.z_follower.poll(jni)) return kTickMs;
    const uint64_t paused_ns = instances.z_follower.last_pause_ns(), end_ns = now_ns();
    const uint64_t rest_ns = std::max(kRestPerPoll * (end_ns - start_ns), (end_ns - paused_ns) / kRestPerPoll);
    return static_cast<int>(std::min<uint64_t>(rest_ns / kNsPerMs + 2, kTickMs));
}

void drain(JNIEnv* jni) {
    instances.batcher.flush(instances.pauses);
    instances.gc_events.drain_after_safepoint(jni);
    instances.cycles.poll(jni);
    follow_z_cycles(jni);
    tables.off_heap.report(instances.reporter);
    heap::publish_usage();
}

bool wants_every_object(const hs_request& request) {
    return (request.wants & HS_WANT_SAMPLES) != 0 && request.interval_bytes == HS_EVERY_OBJECT;
}

void hold(JNIEnv* jni, Lease& lease, const hs_request& request, hs_notice& answer) {
    if ((request.wants & HS_WANT_SAMPLES) != 0 && !can_sample()) {
        answer.status = HS_UNKNOWN_JVM;
        return;
    }
    if (lease.held.wants == 0) tables.known_frames.forget();
    const bool begins_every_object =
        wants_every_object(request) && !wants_every_object(lease.held) && !instances.exiting;
    lease.held = request;
    lease.held.interval_bytes = std::clamp<uint32_t>(request.interval_bytes, HS_EVERY_OBJECT, INT32_MAX);
    answer.status = apply_demand(jni);
    if (answer.status == HS_PERF_MAP_FAILED) snprintf(answer.text, sizeof answer.text, "%s", strerror(errno));
    if (answer.status == HS_OK && begins_every_object && !instances.sampler.prove_draws(jni))
        answer.status = HS_DRAWS_UNPROVED;
    if (answer.status != HS_OK) {
        lease.held = {};
    } else if (begins_every_object) {
        instances.sampler.clear_draws_in_next_pause();
        instances.forced_gc.collect();
        answer.time_ns = now_ns();
    }
}

void serve(JNIEnv* jni, Lease& lease, const hs_request& request) {
    hs_notice answer{.time_ns = now_ns(),
                     .kind = HS_NOTICE_DONE,
                     .status = HS_OK,
                     .action = request.action,
                     .sequence = instances.reporter.next_sequence()};
    switch (request.action) {
        case HS_ACTION_HOLD:
            hold(jni, lease, request, answer);
            break;
        case HS_ACTION_FORCE_GC:
            if (instances.exiting || !instances.forced_gc.collect()) answer.status = HS_GC_REFUSED;
            break;
        case HS_ACTION_RESYNC:
            tables.known_frames.forget();
            drain(jni);
            instances.maintainer.list_all([](ChangeBatch& batch) { tables.off_heap.list(batch); });
            break;
        default:
            break;
    }
    drain(jni);
    notify(lease.socket, answer);
}

void notify_all(const hs_notice& notice) {
    for (const Lease& lease : instances.leases.all()) notify(lease.socket, notice);
}

}  // namespace

void JNICALL run(jvmtiEnv*, JNIEnv* jni, void*) {
    uint64_t poll_due_ns = 0, published_ns = 0;
    UsageAfterCollection usage_after_collection;
    for (int wait_ms = kTickMs;;) {
        instances.leases.wait(std::exchange(wait_ms, kTickMs));
        instances.batcher.flush(instances.pauses);
        hs_request request{};
        while (Lease* lease = instances.leases.next_request(request)) serve(jni, *lease, request);
        if (instances.drained_for_exit) {
            std::atomic_ref(heapsnoop_state.leases) = instances.leases.all().size();
            continue;
        }
        apply_demand(jni);
        if (instances.observing) {
            instances.gc_events.drain_after_safepoint(jni);
            const uint64_t now = now_ns();
            if (now >= poll_due_ns) {
                instances.cycles.poll(jni);
                poll_due_ns = now + std::min((1 + kRestPerPoll) * (now_ns() - now), kTickMs * kNsPerMs);
            } else {
                wait_ms = static_cast<int>((poll_due_ns - now) / kNsPerMs) + 1;
            }
            wait_ms = std::min(wait_ms, follow_z_cycles(jni));
            instances.maintainer.balance(jni);
            tables.off_heap.report_if_due(instances.reporter);
            if (now - published_ns > kTickMs * kNsPerMs / 2) {
                heap::publish_usage();
                published_ns = now;
            }
            usage_after_collection.note(instances.gc_events);
        }
        if (hs_notice notice{}; instances.out_of_memory.take(notice)) notify_all(notice);
        if (instances.exiting) {
            if (instances.observing) drain(jni);
            notify_all({.time_ns = now_ns(), .kind = HS_NOTICE_EXITING});
            instances.drained_for_exit = true;
        }
    }
}

void finish() {
    if (!instances.observing) return;
    instances.exiting = true;
    instances.wakeup.send();
    const uint64_t deadline_ns = now_ns() + HS_EXIT_WAIT_MS * kNsPerMs;
    const std::atomic_ref leases(heapsnoop_state.leases);
    while ((!instances.drained_for_exit || leases != 0) && now_ns() < deadline_ns) usleep(500);
}

}  // namespace helper::service
