#include "jvmti-map/liveness/pause_observer.h"

#include <algorithm>

namespace helper {
namespace {

constexpr uint64_t kSameOperationNs = 200'000'000;

bool is_young(uint8_t space) { return space >= HS_SPACE_EDEN && space < HS_SPACE_OLD; }

}  // namespace

void PauseObserver::follow_humongous(uint32_t index) {
    uintptr_t& address = watched_.place(index).address;
    const HumongousMoves::Fate fate = humongous_.fate_of(address);
    if (fate.address == 0) return gc_events_.end_watch(index, fate.known ? HS_BATCH_FREE : HS_BATCH_LOST);
    if (fate.address != address) gc_events_.add_move(index);
    address = fate.address;
}

/// Finds the objects that died or moved. For a marking pause, returns the latest time at which one of the dead became
/// old.
uint64_t PauseObserver::sweep(hs_gc_kind kind, bool humongous_moved) {
    uint64_t latest_dead_ns = 0;
    watched_.for_each([&](uint32_t index) {
        WatchedSet::Place& place = watched_.place(index);
        if (place.handle == nullptr && place.address == 0) return gc_events_.end_watch(index, HS_BATCH_LOST);
        if (place.handle == nullptr && humongous_moved) return follow_humongous(index);
        const uintptr_t address = place.handle != nullptr                 ? hotspot::raw_address(place.handle)
                                  : heap::starts_humongous(place.address) ? place.address
                                                                          : 0;
        if (address == 0) {
            if (kind == HS_GC_PAUSE) latest_dead_ns = std::max(latest_dead_ns, watched_.since_ns(index));
            return gc_events_.end_watch(index, HS_BATCH_FREE);
        }
        // G1 can turn a young region into an old one, and leave its objects in place.
        const bool was_young = is_young(watched_.space(index));
        if (address == place.address && !was_young) return;
        const hs_space space = heap::space_of(address);
        if (address == place.address && space == watched_.space(index)) return;
        place.address = address;
        watched_.set_space(index, space);
        gc_events_.add_move(index, was_young && !is_young(space));
    });
    return latest_dead_ns;
}

/// G1's Remark and Cleanup pauses look alike from here, and take turns. Either proves the old objects alive that were
/// old when marking began. That was after the last cycle's Remark, and after any object that it found dead became old.
void PauseObserver::describe_marking_pause(hs_gc& gc, uint64_t latest_dead_ns) {
    const bool remark = latest_dead_ns != 0 || previous_marking_kind_ != HS_GC_REMARK;
    gc.kind = previous_marking_kind_ = remark ? HS_GC_REMARK : HS_GC_PAUSE;
    gc.cause[0] = '\0';
    if (remark) gc.old_horizon_ns = std::max(marking_pauses_ns_[0], latest_dead_ns);
    marking_pauses_ns_[0] = marking_pauses_ns_[1];
    marking_pauses_ns_[1] = gc.start_ns;
}

/// Before JDK 25, Parallel and Serial can run a young and then a full collection in one pause. The young one is taken
/// to have freed the young objects that are dead now, and leaves the rest of the pause in `gc`.
void PauseObserver::split_off_young(hs_gc& gc) {
    watched_.for_each([&](uint32_t index) {
        jweak handle = watched_.place(index).handle;
        if (is_young(watched_.space(index)) && handle != nullptr && hotspot::raw_address(handle) == 0)
            gc_events_.end_watch(index, HS_BATCH_FREE);
    });
    hs_gc young = gc;
    young.kind = HS_GC_YOUNG;
    young.pause_ns = std::min<uint64_t>(heap::last_young_ns(), gc.pause_ns);
    gc_events_.close_pause(young);
    gc.start_ns += young.pause_ns;
    gc.pause_ns -= young.pause_ns;
}

hs_gc_kind PauseObserver::kind_of_pause(const heap::Counts& counts) const {
    if (counts.full != counts_at_start_.full) return HS_GC_FULL;
    if (counts.young == counts_at_start_.young) return HS_GC_PAUSE;
    // Without the performance counters, G1's Cleanup can count as a young collection. But those leave no eden behind.
    return heap::last_young_ns() == 0 && heap::has_eden_regions() ? HS_GC_PAUSE : HS_GC_YOUNG;
}

/// Counts that are not the JVM's published ones are believed once a pause has raised them as a collection would.
bool PauseObserver::confirm_counts(const heap::Counts& counts) {
    constexpr uint32_t kMostInOnePause = 4;
    const uint32_t young = counts.young - counts_at_start_.young, full = counts.full - counts_at_start_.full;
    counts_confirmed_ |=
        heap::has_collection_counters() || (young + full != 0 && std::max(young, full) <= kMostInOnePause);
    return counts_confirmed_;
}

/// Returns false for a pause in which the collector did nothing.
bool PauseObserver::examine(hs_gc& gc) {
    const heap::Counts counts = heap::collections();
    if (!confirm_counts(counts)) {
        sweep(HS_GC_PAUSE);
        return true;
    }
    const hs_gc_kind kind = kind_of_pause(counts);
    if (kind == HS_GC_PAUSE && !heap::is_g1()) return false;
    if (kind == HS_GC_FULL && counts.young != counts_at_start_.young && !heap::is_g1()) split_off_young(gc);
    const uint64_t latest_dead_ns = sweep(kind, kind == HS_GC_FULL && humongous_.changed());
    gc.kind = previous_kind_ = kind;
    if (kind == HS_GC_PAUSE) {
        describe_marking_pause(gc, latest_dead_ns);
        return true;
    }
    gc.young_horizon_ns = gc.start_ns;
    if (kind == HS_GC_FULL) {
        gc.old_horizon_ns = gc.start_ns;
        gc.forced = pauses_.forcing;
        previous_marking_kind_ = HS_GC_PAUSE;
    }
    return true;
}

/// Parallel and Serial post no event for the full GC of a class histogram or a heap dump. It is found at the next
/// pause.
void PauseObserver::catch_up() {
    sweep(HS_GC_FULL);
    gc_events_.close_pause({.kind = HS_GC_FULL,
                            .start_ns = start_ns_,
                            .young_horizon_ns = finish_ns_,
                            .old_horizon_ns = finish_ns_,
                            .cause = "Unannounced, some time before"});
    pauses_.class_epoch++;
}

void PauseObserver::on_start() {
    start_ns_ = now_ns();
    pauses_.begin_pause();
    counts_at_start_ = heap::collections();
    if (counts_at_start_.full != counts_at_finish_.full && (counts_confirmed_ || heap::has_collection_counters()))
        catch_up();
    humongous_.remember(previous_kind_ == HS_GC_FULL && !pauses_.forcing && start_ns_ - finish_ns_ < kSameOperationNs);
    if (heap::tracking() == heap::Tracking::kByAddress) z_follower_.on_start();
    sampler_.pause_started();
    if (batcher_.flush_in_pause(pauses_)) wakeup_.send();
    if (pauses_.sampled.exchange(false)) heapsnoop_probe_pause();
    heapsnoop_state.gc_callback_ns += now_ns() - start_ns_;
}

void PauseObserver::on_finish() {
    if (start_ns_ == 0) return;
    finish_ns_ = now_ns();
    counts_at_finish_ = heap::collections();
    hs_gc gc{.kind = HS_GC_PAUSE, .start_ns = start_ns_, .pause_ns = finish_ns_ - start_ns_};
    const heap::Tracking tracking = heap::tracking();
    // Generational ZGC leaves the counter of the cause at "No GC".
    if (tracking != heap::Tracking::kByAddress) strncpy(gc.cause, heap::cause(), sizeof gc.cause - 1);
    const bool is_reported = tracking == heap::Tracking::kInPause     ? examine(gc)
                             : tracking == heap::Tracking::kByAddress ? z_follower_.on_finish(gc)
                                                                      : true;
    if (gc.kind != HS_GC_YOUNG) pauses_.code_epoch++;
    if (gc.kind != HS_GC_YOUNG && (gc.kind != HS_GC_PAUSE || !heap::is_g1())) pauses_.class_epoch++;
    if (is_reported) gc_events_.close_pause(gc);
    start_ns_ = 0;
    pauses_.end_pause();
    wakeup_.send();
    heapsnoop_state.gc_callback_ns += now_ns() - finish_ns_;
    heapsnoop_state.gc_callbacks++;
}

void PauseObserver::reset() {
    start_ns_ = 0;
    finish_ns_ = now_ns();
    counts_at_finish_ = heap::collections();
    pauses_.end_pause();
    pauses_.code_epoch++;
    gc_events_.reset();
    z_follower_.reset();
}

}  // namespace helper
