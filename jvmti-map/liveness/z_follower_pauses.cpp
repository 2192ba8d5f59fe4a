// The part of ZFollower that runs on the VM thread, in a pause.
#include "jvmti-map/hotspot/heap.h"
#include "jvmti-map/hotspot/layout.h"
#include "jvmti-map/hotspot/memory.h"
#include "jvmti-map/liveness/z_follower.h"

namespace helper {

/// In a pause, what has been proved stands still. Only an old cycle may be freeing its empty pages, and no young object
/// that has been examined, nor any granule of the set, can be in those.
ZFollower::Walker ZFollower::walker_in_pause(const ZPhases& phases, std::optional<hotspot::SafeMemory>& pipe) {
    return {hotspot::layout.z,
            phases,
            {{kAlwaysMapped, pipe}, {marks_proved_, pipe}, {forwardings_proved_, pipe}},
            forwardings_proved_};
}

/// A thread that is entering its object finds the word changed, and starts again.
void ZFollower::cancel_entries() {
    const auto cancel = [](Word& word) {
        if (const ZFollowed object = word.load(); object.fate == ZFollowed::kEntering) word.replace(object, {});
    };
    if (entering_ == 0) return;
    cancel(kept_);
    cancel(dropped_);
    watched_.for_each_in<WatchedSet::State::kClaimed>([&](uint32_t index) { cancel(watched_.followed(index)); });
}

/// Stores `step(object)` for each followed object, and returns false at the first that has no result.
template <typename Step>
bool ZFollower::step_all(const ZPhases& phases, Step step, uint32_t first) {
    using enum WatchedSet::State;
    bool is_sound = true;
    const auto visit = [&](uint32_t index) {
        Word& word = watched_.followed(index);
        const ZFollowed object = word.load();
        if (object.fate != ZFollowed::kFollowed || !is_sound) return;
        const ZResult result = step(object);
        is_sound = result.has_value();
        if (!result || result->packed() == object.packed()) return;
        note_step(index, object, *result, phases);
        word.store(*result, std::memory_order_release);
    };
    watched_.for_each_in<kWatched, kClaimed>(visit, first);
    return is_sound;
}

/// The helper's thread may be replacing them.
template <typename Step>
bool ZFollower::step_witnesses(const ZPhases& phases, Step step) {
    for (Word* word : {&kept_, &dropped_}) {
        for (ZFollowed object = word->load(); object.fate == ZFollowed::kFollowed; object = word->load()) {
            const ZResult result = step(object);
            if (!result) return false;
            note_step(kWitness, object, *result, phases);
            if (word->replace(object, *result)) break;
        }
    }
    return true;
}

/// At Mark Start, with the phases before it. Marking has yet to touch the bitmaps.
[[gnu::flatten, gnu::hot]] bool ZFollower::finish_examining(int generation, const ZPhases& phases) {
    if (progress_[generation].has_examined(phases[generation])) return true;
    std::optional<hotspot::SafeMemory> pipe;
    Walker walker = walker_in_pause(phases, pipe);
    const auto step = [&](ZFollowed object) {
        return object.generation() == generation && object.is_due(phases) ? walker.examine(object) : object;
    };
    return step_witnesses(phases, step) &&
           step_all(phases, step, progress_[generation].examined(phases[generation].cycle));
}

/// At Mark End, after which the collector drops the forwardings of the cycle before.
[[gnu::flatten, gnu::hot]] bool ZFollower::finish_moving(int generation, const ZPhases& phases) {
    if (progress_[generation].has_moved(phases[generation])) return true;
    std::optional<hotspot::SafeMemory> pipe;
    Walker walker = walker_in_pause(phases, pipe);
    const auto step = [&](ZFollowed object) {
        return object.generation() == generation && object.is_behind(phases) ? walker.move(object) : object;
    };
    return step_witnesses(phases, step) && step_all(phases, step);
}

/// Saves none, and returns false, if there are too many or a page is not young.
[[gnu::flatten, gnu::hot]] bool ZFollower::save_young_marks(const Walker& walker, uint32_t cycle) {
    constexpr uint32_t kAhead = 16, kCapacity = vmstructs::ZYoungMarks::kCapacity;
    vmstructs::ZYoungMarks& saved = storage_.young_marks;
    saved.cycle = cycle;
    saved.count = 0;
    uint32_t count = 0;
    storage_.young_granules.for_each(cycle - 1,
                                     [&](uint32_t found) { saved.granules[count++ % kCapacity].granule = found; });
    if (count > kCapacity) return false;
    for (uint32_t index = 0, ahead = 0; index < count; index++) {
        while (ahead < std::min(index + kAhead, count)) prefetch_page(saved.granules[ahead++].granule);
        saved.granules[index] = walker.young_marks(saved.granules[index].granule);
        if (saved.granules[index].kind == ZMark::kUnreadable) return false;
    }
    saved.count = count;
    return true;
}

bool ZFollower::end_young_marking(const ZPhases& phases) {
    std::optional<hotspot::SafeMemory> pipe;
    Walker walker = walker_in_pause(phases, pipe);
    const auto examine_now = [&](ZFollowed object) {
        return object.space == ZFollowed::kOld ? object : walker.examine_young_now(object);
    };
    const uint32_t born = witnesses_cycle_;
    if (!finish_moving(kZYoung, phases) || !step_witnesses(phases, examine_now)) return false;
    if (born != 0 && born != phases[kZYoung].cycle) {
        if (kept_.load().fate != ZFollowed::kFollowed) return false;
        // Later on, another profiler's handle may keep it. That says nothing against what has been proved.
        if (!marks_proved_ && dropped_.load().fate != ZFollowed::kDead) return false;
        marks_proved_ = true;
    }
    // Until then all watched objects are younger than this cycle.
    return !marks_proved_ || save_young_marks(walker, phases[kZYoung].cycle) || step_all(phases, examine_now);
}

[[gnu::flatten, gnu::hot]] bool ZFollower::start_old_relocation(const ZPhases& phases) {
    std::optional<hotspot::SafeMemory> pipe;
    const Walker walker = walker_in_pause(phases, pipe);
    bool may_have_any = !progress_[kZYoung].has_moved(phases[kZYoung]);
    storage_.young_granules.for_each(phases[kZYoung].relocated(), [&](uint64_t granule) {
        may_have_any |= walker.has_forwarding(kZOld, granule << vmstructs::kZGranuleShift);
    });
    const auto step = [&](ZFollowed object) -> ZResult {
        return object.space == ZFollowed::kOld ? object : walker.claim_for_old(object);
    };
    return !may_have_any || (step_witnesses(phases, step) && step_all(phases, step));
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
    last_pause_ns_ = gc.start_ns;
    cancel_entries();
    const bool is_sound = is_in_order(kZYoung) && is_in_order(kZOld) &&
                          (!pause.enters(kZYoung, ZPhase::kMark) || finish_examining(kZYoung, before_)) &&
                          (!pause.enters(kZYoung, ZPhase::kMarkComplete) || end_young_marking(pause.after)) &&
                          (!begins_old || finish_examining(kZOld, before_)) &&
                          (!pause.enters(kZOld, ZPhase::kMarkComplete) || finish_moving(kZOld, pause.after)) &&
                          (!pause.enters(kZOld, ZPhase::kRelocate) || start_old_relocation(pause.after));
    if (!is_sound) heap::distrust_z_tables();
    return !is_sound || cycles_.add(pause, gc);
}

}  // namespace helper
