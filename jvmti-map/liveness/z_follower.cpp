#include "jvmti-map/liveness/z_follower.h"

#include <cerrno>

#include "jvmti-map/hotspot/heap.h"
#include "jvmti-map/hotspot/layout.h"
#include "jvmti-map/hotspot/memory.h"
#include "jvmti-map/liveness/z_mark_batch.h"

namespace helper {

void ZFollower::prefetch_page(uint32_t granule) {
    const vmstructs::ZMaps& maps = hotspot::layout.z.maps;
    const auto page = granule < maps.granules ? hotspot::load<uintptr_t>(maps.pages + granule * sizeof(uintptr_t)) : 0;
    for (const size_t offset : {size_t{0}, size_t{64}, sizeof(vmstructs::ZPageHead) - 1})
        __builtin_prefetch(reinterpret_cast<const void*>(page + offset));
}

/// A JNI call brings a handle up to date, and it stays so until the next pause. Returns the offset.
std::optional<uint64_t> ZFollower::enter(JNIEnv* jni, jobject object, Word& word) {
    std::optional<uint64_t> entered;
    entering_++;
    for (int tries = 0; tries < kMostTries && !entered; tries++) {
        const uint64_t sequence = pauses_.sequence();
        wait_out_safepoint(jni);
        const uint64_t offset = hotspot::raw_address(object) - hotspot::layout.z.maps.base();
        const ZPhase phase = heap::z_phases()[kZYoung];
        const ZFollowed entering{offset, ZFollowed::kEden, ZFollowed::kEntering, phase.relocated(),
                                 phase.stage == ZPhase::kMarkComplete};
        word.store(entering);
        if (sequence % 2 != 0 || pauses_.sequence() != sequence) continue;
        storage_.young_granules.add(offset, entering.cycle);
        ZFollowed followed = entering;
        followed.fate = ZFollowed::kFollowed;
        if (word.replace(entering, followed)) entered = offset;
    }
    if (!entered) word.store({});
    entering_--;
    return entered;
}

[[gnu::noinline]] void ZFollower::admit(JNIEnv* jni, jobject object, uint32_t index) {
    if (heap::tracking() != heap::Tracking::kByAddress) return;
    if (object == nullptr || (!marks_proved_ && witnesses_cycle_ == 0)) return;
    watched_.place(index).address = enter(jni, object, watched_.followed(index)).value_or(0);
}

/// False if a pause came between, which may have seen the dropped one alive.
bool ZFollower::make_witnesses(JNIEnv* jni) {
    const uint64_t sequence = pauses_.sequence();
    const uint32_t cycle = heap::z_phases()[kZYoung].cycle;
    {
        const JniScope scope(jni);
        // The first may open a TLAB, and JFR takes weak handles to such objects.
        jobject kept = jni->NewByteArray(1);
        jobject dropped = kept != nullptr ? jni->NewByteArray(1) : nullptr;
        if (dropped == nullptr || !enter(jni, kept, kept_) || !enter(jni, dropped, dropped_)) return false;
        kept_handle_ = jni->NewGlobalRef(kept);
    }
    if (kept_handle_ == nullptr || sequence % 2 != 0 || pauses_.sequence() != sequence) return false;
    witnesses_cycle_ = cycle;
    return true;
}

void ZFollower::keep_witnesses(JNIEnv* jni, bool wanted) {
    if (wanted == (kept_handle_ != nullptr)) return;
    for (int tries = 0; tries < kMostTries; tries++) {
        witnesses_cycle_ = 0;
        wait_out_safepoint(jni);
        kept_.store({});
        dropped_.store({});
        jni->DeleteGlobalRef(std::exchange(kept_handle_, nullptr));
        if (!wanted || tries == kMostTries - 1 || !heap::has_free_z_pages() || make_witnesses(jni)) return;
    }
}

/// Also true if that cannot be told just now.
bool ZFollower::is_kept_witness_in_place(JNIEnv* jni) const {
    if (kept_handle_ == nullptr) return true;
    const uint64_t sequence = pauses_.sequence();
    const JniScope scope(jni);
    jobject local = jni->NewLocalRef(kept_handle_);
    const uint64_t offset = hotspot::raw_address(local) - hotspot::layout.z.maps.base();
    const ZFollowed kept = kept_.load();
    const bool is_right =
        kept.fate == ZFollowed::kFollowed && (kept.is_behind(heap::z_phases()) || kept.offset == offset);
    return is_right || sequence % 2 != 0 || !pauses_.is_still_at(sequence);
}

/// Before the word changes. Several cycles may be reported at once, as after a forced one, and each must get its own
/// promotions.
void ZFollower::note_step(uint32_t index, ZFollowed from, ZFollowed to, const ZPhases& phases) {
    if (from.space == ZFollowed::kOld || to.fate != ZFollowed::kFollowed || to.packed() == from.packed()) return;
    const uint32_t cycle = phases[kZYoung].relocated();
    if (to.space != ZFollowed::kOld) return storage_.young_granules.add(to.offset, cycle);
    if (index != kWitness) watched_.promoted_in(index).store(cycle, std::memory_order_relaxed);
}

void ZFollower::reset() {
    cycles_.reset();
    if (heap::tracking() != heap::Tracking::kByAddress || hotspot::layout.max_memory == nullptr) return;
    // A pause would otherwise take the page faults.
    const uint64_t granules = static_cast<uint64_t>(hotspot::layout.max_memory()) >> vmstructs::kZGranuleShift;
    storage_.young_marks.count = 0;
    std::fill_n(storage_.young_marks.granules, std::min<uint64_t>(granules, vmstructs::ZYoungMarks::kCapacity),
                vmstructs::ZMarks{});
}

std::optional<ZPhases> ZFollower::phases_between_pauses(JNIEnv* jni) const {
    for (int tries = 0; tries < kMostTries; tries++, wait_out_safepoint(jni)) {
        const uint64_t sequence = pauses_.sequence();
        const ZPhases phases = heap::z_phases();
        if (sequence % 2 == 0 && pauses_.is_still_at(sequence)) return phases;
    }
    return {};
}

/// Goes on from where it last stopped. It stops at what cannot be read just now, and when the marks are gone.
[[gnu::flatten]] void ZFollower::examine(int generation, const ZPhases& phases, Walker& walker,
                                         const hotspot::SafeMemory& pipe) {
    const ZPhase phase = phases[generation];
    const auto is_left_to_moving = [&](ZPhase at, ZFollowed object) {
        return at.stage == ZPhase::kRelocate && walker.has_forwarding(generation, object.offset);
    };
    ZMarkBatch batch;
    bool is_readable = true;
    const auto add = [&](Word& word) {
        const ZFollowed object = word.load();
        if (object.generation() != generation || !object.is_due(phases) || is_left_to_moving(phase, object)) return;
        const ZMark mark = walker.find_mark(object);
        is_readable &= mark.kind != ZMark::kUnreadable;
        batch.add({&word, object, mark});
    };
    add(kept_);
    for (uint32_t first = progress_[generation].examined(phase.cycle); first < HS_MAX_WATCHED;) {
        using enum WatchedSet::State;
        const uint32_t end = first + ZMarkBatch::kCapacity;
        watched_.for_each_in<kWatched, kClaimed>([&](uint32_t index) { add(watched_.followed(index)); }, first, end);
        const bool is_read = batch.read(pipe), is_unmapped = !is_read && errno == EFAULT;
        std::atomic_thread_fence(std::memory_order_acquire);
        const ZPhase now = heap::z_phases()[generation];
        if (now.cycle != phase.cycle) return;
        // A pause would fault there. But relocation may have started since, and freed the page.
        if (is_unmapped && now == phase) heap::distrust_z_tables();
        if (!is_read || !is_readable) return;
        batch.take_dead([&](const ZMarkBatch::Item& item) {
            if (!is_left_to_moving(now, item.object))
                item.word->replace(item.object, item.object.freed_in(phase.cycle));
        });
        progress_[generation].set_examined(phase.cycle, first = end);
    }
}

[[gnu::flatten]] void ZFollower::move(int generation, const ZPhases& phases, Walker& walker) {
    bool has_all = true;
    const auto step = [&](Word& word, uint32_t index) {
        const ZFollowed object = word.load();
        if (object.generation() != generation || !object.is_behind(phases)) return;
        const ZResult result = walker.move(object);
        has_all &= result.has_value();
        if (!result) return;
        note_step(index, object, *result, phases);
        word.replace(object, *result);
    };
    step(kept_, kWitness);
    step(dropped_, kWitness);
    using enum WatchedSet::State;
    watched_.for_each_in<kWatched, kClaimed>([&](uint32_t index) { step(watched_.followed(index), index); });
    if (has_all) progress_[generation].set_moved(phases[generation]);
}

/// Returns whether nothing is left to do in these phases.
bool ZFollower::catch_up(const ZPhases& phases) {
    const auto has_examined = [&](int generation) { return progress_[generation].has_examined(phases[generation]); };
    const auto has_moved = [&](int generation) { return progress_[generation].has_moved(phases[generation]); };
    const auto is_done = [&] {
        return has_examined(kZYoung) && has_examined(kZOld) && has_moved(kZYoung) && has_moved(kZOld);
    };
    if (is_done()) return true;
    std::optional<hotspot::SafeMemory> pipe(std::in_place);
    Walker walker(hotspot::layout.z, phases, {{kAlwaysMapped, pipe}, {kNeverProved, pipe}, {kNeverProved, pipe}},
                  forwardings_proved_);
    // The marks go first.
    for (const int generation : {kZYoung, kZOld}) {
        if (!has_examined(generation)) examine(generation, phases, walker, *pipe);
    }
    for (const int generation : {kZYoung, kZOld}) {
        if (!has_moved(generation) && has_examined(generation)) move(generation, phases, walker);
    }
    return is_done();
}

void ZFollower::report(int generation, const ZCycles::Outcome& outcome) {
    constexpr hs_space kSpaces[] = {HS_SPACE_EDEN, HS_SPACE_SURVIVOR, HS_SPACE_OLD};
    {
        ChangeBatch moved(reporter_, HS_BATCH_MOVE);
        watched_.for_each([&](uint32_t index) {
            const ZFollowed object = watched_.followed(index).load();
            uintptr_t& reported = watched_.place(index).address;
            const hs_space space = kSpaces[object.space];
            if (object.fate == ZFollowed::kUnknown || (object.offset == reported && space == watched_.space(index)))
                return;
            if ((watched_.space(index) == HS_SPACE_OLD) != (generation == kZOld)) return;
            const bool is_promotion = generation == kZYoung && space == HS_SPACE_OLD;
            if (is_promotion && static_cast<int16_t>(watched_.promoted_in(index) - outcome.cycle) > 0) return;
            reported = object.offset;
            watched_.set_space(index, space);
            moved.add(watched_.describe(index));
        });
    }
    ChangeBatch freed(reporter_, HS_BATCH_FREE), lost(reporter_, HS_BATCH_LOST);
    watched_.for_each([&](uint32_t index) {
        const ZFollowed object = watched_.followed(index).load();
        const bool is_freed =
            object.fate == ZFollowed::kDead && object.generation() == generation && !object.is_after(outcome.cycle);
        if (!is_freed && object.fate != ZFollowed::kUnknown) return;
        watched_.retire(index);
        (is_freed ? freed : lost).add(watched_.describe(index));
    });
    freed.flush();
    lost.flush();
    reporter_.report(outcome.gc);
}

bool ZFollower::poll(JNIEnv* jni) {
    const std::optional<ZPhases> found = phases_between_pauses(jni);
    if (!found) return false;
    const ZPhases& phases = *found;
    // Mark End reads these pages' heads. They have not been touched since they were made, so each misses every cache.
    if (const ZPhase young = phases[kZYoung];
        young.stage == ZPhase::kMark && std::exchange(prefetched_cycle_, young.cycle) != young.cycle)
        storage_.young_granules.for_each(young.cycle - 1, prefetch_page);
    const bool has_caught_up = catch_up(phases);
    if (cycles_.next(kZYoung) == nullptr && cycles_.next(kZOld) == nullptr) return has_caught_up;
    if (!is_kept_witness_in_place(jni)) heap::distrust_z_tables();
    // The young come first, since an old cycle examines what they have promoted.
    for (const int generation : {kZYoung, kZOld}) {
        while (const ZCycles::Outcome* outcome = cycles_.next(generation)) {
            const auto lead = static_cast<int32_t>(outcome->cycle - phases[generation].relocated());
            if (heap::tracking() != heap::Tracking::kByAddress) return true;
            if (lead > 0 || (lead == 0 && !progress_[generation].has_moved(phases[generation]))) break;
            report(generation, *outcome);
            cycles_.drop_next(generation);
        }
    }
    return has_caught_up && cycles_.next(kZYoung) == nullptr && cycles_.next(kZOld) == nullptr;
}

}  // namespace helper
