#include "jvmti-map/liveness/z_follower.h"

#include "jvmti-map/hotspot/heap.h"
#include "jvmti-map/hotspot/layout.h"
#include "jvmti-map/hotspot/safe_memory.h"

namespace helper {
namespace {

using vmstructs::kZOld;
using vmstructs::kZYoung;
using vmstructs::ZFollowed;
using vmstructs::ZPhase;
using vmstructs::ZPhases;
using ZResult = std::optional<ZFollowed>;

constexpr uint32_t kWitness = HS_MAX_WATCHED;  // in place of an index
constexpr int kMostTries = 64;                 // to get something done between two pauses
constexpr std::atomic<bool> kAlwaysMapped = true;

using ZPauseWalker = vmstructs::ZWalker<hotspot::GuardedMemory>;

/// In a pause, what has been proved stands still.
ZPauseWalker walker_in_pause(const ZPhases& phases, std::optional<hotspot::SafeMemory>& pipe,
                             const std::atomic<bool>& marks_proved, std::atomic<bool>& forwardings_proved) {
    return {hotspot::layout.z,
            phases,
            {{kAlwaysMapped, pipe}, {marks_proved, pipe}, {forwardings_proved, pipe}, {marks_proved, pipe}},
            forwardings_proved};
}

/// For a pause. A thread that is entering its object finds the word changed, and starts again.
ZFollowed load_in_pause(vmstructs::AtomicZFollowed& word) {
    const ZFollowed object = word.load();
    if (object.fate == ZFollowed::kEntering && !word.replace(object, {})) [[unlikely]]
        return word.load();
    return object;
}

}  // namespace

/// A JNI call brings a handle up to date, and it stays so until the next pause. Returns the offset.
std::optional<uint64_t> ZFollower::enter(JNIEnv* jni, jobject object, Word& word) const {
    for (int tries = 0; tries < kMostTries; tries++) {
        const uint64_t sequence = pauses_.sequence();
        wait_out_safepoint(jni);
        const uint64_t offset = hotspot::raw_address(object) - hotspot::layout.z.maps.base();
        const uint32_t cycle = heap::z_phases()[kZYoung].relocated();
        const ZFollowed entering{offset, ZFollowed::kEden, ZFollowed::kEntering, cycle};
        word.store(entering);
        if (sequence % 2 == 0 && pauses_.sequence() == sequence &&
            word.replace(entering, {offset, ZFollowed::kEden, ZFollowed::kFollowed, cycle}))
            return offset;
    }
    word.store({});
    return {};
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

/// Several cycles may be reported at once, as after a forced one, and each must get its own promotions.
void ZFollower::note_promotion(uint32_t index, ZFollowed from, ZFollowed to, const ZPhases& phases) {
    if (from.space == ZFollowed::kOld || to.space != ZFollowed::kOld || index == kWitness) return;
    watched_.promoted_in(index).store(phases[kZYoung].relocated(), std::memory_order_relaxed);
}

/// Stores `step(object)` for each followed object, and returns false at the first that has no result.
template <typename Step>
bool ZFollower::step_all(const ZPhases& phases, Step step) {
    using enum WatchedSet::State;
    bool is_sound = true;
    watched_.for_each_in<kWatched, kClaimed>([&](uint32_t index) {
        Word& word = watched_.followed(index);
        const ZFollowed object = load_in_pause(word);
        if (object.fate != ZFollowed::kFollowed || !is_sound) return;
        const ZResult result = step(object, index);
        is_sound = result.has_value();
        if (!result || result->packed() == object.packed()) return;
        note_promotion(index, object, *result, phases);
        word.store(*result, std::memory_order_release);
    });
    return is_sound;
}

/// The helper's thread may be replacing them.
template <typename Step>
bool ZFollower::step_witnesses(Step step) {
    for (Word* word : {&kept_, &dropped_}) {
        for (ZFollowed object = load_in_pause(*word); object.fate == ZFollowed::kFollowed;
             object = load_in_pause(*word)) {
            const ZResult result = step(object, kWitness);
            if (!result) return false;
            if (word->replace(object, *result)) break;
        }
    }
    return true;
}

[[gnu::flatten, gnu::hot]] bool ZFollower::end_young_marking(const ZPhases& phases) {
    constexpr uint32_t kAhead = 16;
    std::optional<hotspot::SafeMemory> pipe;
    ZPauseWalker walker = walker_in_pause(phases, pipe, marks_proved_, forwardings_proved_);
    ZPauseWalker scout = walker;
    // Each object's page and bit are likely to miss the cache.
    const auto prefetch = [&](uint32_t index) {
        const uint32_t near = (index + kAhead) % HS_MAX_WATCHED, far = (index + 2 * kAhead) % HS_MAX_WATCHED;
        const uintptr_t page = scout.page_address(watched_.followed(far).load().offset);
        __builtin_prefetch(reinterpret_cast<const void*>(page));
        __builtin_prefetch(reinterpret_cast<const void*>(page + sizeof(vmstructs::ZPageHead) - 1));
        if (watched_.state(near) != WatchedSet::State::kWatched) return;
        const ZFollowed next = watched_.followed(near).load();
        if (next.fate == ZFollowed::kFollowed && next.space != ZFollowed::kOld && !next.is_behind(phases))
            __builtin_prefetch(reinterpret_cast<const void*>(scout.mark_address(next.offset)));
    };
    const auto examine = [&](ZFollowed object, uint32_t index) -> ZResult {
        if (object.space == ZFollowed::kOld) return object;
        if (index != kWitness) prefetch(index);
        const ZResult moved = object.is_behind(phases) ? walker.catch_up(object) : object;
        return moved && moved->space != ZFollowed::kOld ? walker.examine_young(*moved) : moved;
    };
    const uint32_t born = witnesses_cycle_;
    if (!step_witnesses(examine)) return false;
    if (born != 0 && born != phases[kZYoung].cycle) {
        if (kept_.load().fate != ZFollowed::kFollowed) return false;
        // Later on, another profiler's handle may keep it. That says nothing against what has been proved.
        if (!marks_proved_ && dropped_.load().fate != ZFollowed::kDead) return false;
        marks_proved_ = true;
    }
    // Until then all watched objects are younger than this cycle.
    return !marks_proved_ || step_all(phases, examine);
}

[[gnu::flatten, gnu::hot]] bool ZFollower::catch_up_old(const ZPhases& phases) {
    std::optional<hotspot::SafeMemory> pipe;
    ZPauseWalker walker = walker_in_pause(phases, pipe, marks_proved_, forwardings_proved_);
    const auto step = [&](ZFollowed object, uint32_t) {
        return object.space == ZFollowed::kOld && object.is_behind(phases) ? walker.catch_up(object) : object;
    };
    return step_witnesses(step) && step_all(phases, step);
}

[[gnu::flatten, gnu::hot]] bool ZFollower::start_old_relocation(const ZPhases& phases) {
    std::optional<hotspot::SafeMemory> pipe;
    const ZPauseWalker walker = walker_in_pause(phases, pipe, marks_proved_, forwardings_proved_);
    const auto step = [&](ZFollowed object, uint32_t) -> ZResult {
        return object.space == ZFollowed::kOld ? object : walker.claim_for_old(object);
    };
    return step_witnesses(step) && step_all(phases, step);
}

void ZFollower::on_start() {
    before_ = heap::z_phases();
    major_pauses_ = hotspot::read_counter(hotspot::layout.counters.z_major_pauses);
}

bool ZFollower::on_finish(const hs_gc& gc) {
    ZCycles::Pause pause{before_, heap::z_phases()};
    const bool begins_old = pause.enters(kZOld, ZPhase::kMark);
    const uintptr_t counter = hotspot::layout.counters.z_major_pauses;
    pause.is_major =
        begins_old || (counter != 0 ? hotspot::read_counter(counter) != major_pauses_ : pauses_.forcing.load());
    pause.is_forced = pause.is_major && pauses_.forcing;

    const auto is_in_order = [&](int generation) {
        return pause.after[generation] == before_[generation] || pause.after[generation] == before_[generation].next();
    };
    // Marking has yet to touch the live maps of the old cycle before.
    const bool is_sound = is_in_order(kZYoung) && is_in_order(kZOld) && (!begins_old || catch_up_old(before_)) &&
                          (!pause.enters(kZYoung, ZPhase::kMarkComplete) || end_young_marking(pause.after)) &&
                          (!pause.enters(kZOld, ZPhase::kRelocate) || start_old_relocation(pause.after));
    if (!is_sound) heap::distrust_z_tables();
    return !is_sound || cycles_.add(pause, gc);
}

std::optional<ZPhases> ZFollower::phases_between_pauses(JNIEnv* jni) const {
    for (int tries = 0; tries < kMostTries; tries++, wait_out_safepoint(jni)) {
        const uint64_t sequence = pauses_.sequence();
        const ZPhases phases = heap::z_phases();
        if (sequence % 2 == 0 && pauses_.is_still_at(sequence)) return phases;
    }
    return {};
}

/// Returns for each generation whether some of its objects are still behind.
std::array<bool, 2> ZFollower::catch_up(const ZPhases& phases) {
    const hotspot::SafeMemory pipe;
    const hotspot::CachedMemory cached(pipe);
    std::optional<hotspot::SafeMemory> unused;
    const hotspot::GuardedMemory maps{kAlwaysMapped, unused};
    vmstructs::ZWalker<vmstructs::Reader> walker(hotspot::layout.z, phases, {maps, pipe, pipe, cached},
                                                 forwardings_proved_);
    std::array<bool, 2> is_behind{};
    const auto step = [&](Word& word, uint32_t index) {
        // A promotion can leave it behind the old generation in turn.
        for (ZFollowed object = word.load(); object.is_behind(phases); object = word.load()) {
            const ZResult result = walker.catch_up(object);
            is_behind[object.generation()] |= !result;
            if (!result) return;
            note_promotion(index, object, *result, phases);
            word.replace(object, *result);
        }
    };
    step(kept_, kWitness);
    step(dropped_, kWitness);
    using enum WatchedSet::State;
    watched_.for_each_in<kWatched, kClaimed>([&](uint32_t index) { step(watched_.followed(index), index); });
    return is_behind;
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
    if (cycles_.next(kZYoung) == nullptr && cycles_.next(kZOld) == nullptr) return true;
    const std::optional<ZPhases> found = phases_between_pauses(jni);
    if (!found) return false;
    const ZPhases& phases = *found;
    const std::array<bool, 2> is_behind = catch_up(phases);
    if (!is_kept_witness_in_place(jni)) heap::distrust_z_tables();
    // The young come first, since an old cycle examines what they have promoted.
    for (const int generation : {kZYoung, kZOld}) {
        while (const ZCycles::Outcome* outcome = cycles_.next(generation)) {
            const auto lead = static_cast<int32_t>(outcome->cycle - phases[generation].relocated());
            if (heap::tracking() != heap::Tracking::kByAddress) return true;
            if (lead > 0 || (lead == 0 && is_behind[generation])) break;
            report(generation, *outcome);
            cycles_.drop_next(generation);
        }
    }
    return cycles_.next(kZYoung) == nullptr && cycles_.next(kZOld) == nullptr;
}

}  // namespace helper
