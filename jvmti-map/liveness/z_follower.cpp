#include "jvmti-map/liveness/z_follower.h"

#include <cerrno>

#include "jvmti-map/hotspot/heap.h"
#include "jvmti-map/hotspot/layout.h"
#include "jvmti-map/hotspot/memory.h"

namespace helper {
namespace {

using vmstructs::kZOld;
using vmstructs::kZYoung;
using vmstructs::ZFollowed;
using vmstructs::ZMark;
using vmstructs::ZPhase;
using vmstructs::ZPhases;
using ZResult = std::optional<ZFollowed>;

constexpr uint32_t kWitness = HS_MAX_WATCHED;  // in place of an index
constexpr int kMostTries = 64;                 // to get something done between two pauses
constexpr std::atomic<bool> kAlwaysMapped = true, kNeverProved = false;

void prefetch_page(uint32_t granule) {
    const vmstructs::ZMaps& maps = hotspot::layout.z.maps;
    const auto page = granule < maps.granules ? hotspot::load<uintptr_t>(maps.pages + granule * sizeof(uintptr_t)) : 0;
    for (const size_t offset : {size_t{0}, size_t{64}, sizeof(vmstructs::ZPageHead) - 1})
        __builtin_prefetch(reinterpret_cast<const void*>(page + offset));
}

/// Objects whose marks the helper's thread reads with one system call.
class ZMarkBatch {
public:
    static constexpr uint32_t kCapacity = 256;

    struct Item {
        vmstructs::AtomicZFollowed* word;
        ZFollowed object;
        ZMark mark;
    };

    void add(const Item& item) {
        items_[count_++] = item;
        if (item.mark.kind != ZMark::kInBitmap) return;
        pieces_[piece_count_++] = {reinterpret_cast<void*>(item.mark.byte), 1};
        __builtin_prefetch(reinterpret_cast<const void*>(item.mark.byte));
    }

    bool read(const hotspot::SafeMemory& pipe) {
        return pipe.gather({pieces_, piece_count_}, std::as_writable_bytes(std::span(bytes_, piece_count_)));
    }

    /// Visits the dead, and empties the batch.
    void take_dead(auto visit) {
        uint32_t piece = 0;
        for (const Item& item : std::span(items_, std::exchange(count_, 0))) {
            if (item.mark.given(item.mark.kind == ZMark::kInBitmap ? bytes_[piece++] : 0) == ZMark::kDead) visit(item);
        }
        piece_count_ = 0;
    }

private:
    // With room for a witness.
    Item items_[kCapacity + 1]{};
    iovec pieces_[kCapacity + 1]{};
    uint8_t bytes_[kCapacity + 1]{};
    uint32_t count_ = 0, piece_count_ = 0;
};

}  // namespace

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

void ZFollower::reset() {
    cycles_.reset();
    if (heap::tracking() != heap::Tracking::kByAddress || hotspot::layout.max_memory == nullptr) return;
    // A pause would otherwise take the page faults.
    const uint64_t granules = static_cast<uint64_t>(hotspot::layout.max_memory()) >> vmstructs::kZGranuleShift;
    storage_.young_marks.count = 0;
    std::fill_n(storage_.young_marks.granules, std::min<uint64_t>(granules, vmstructs::ZYoungMarks::kCapacity),
                vmstructs::ZMarks{});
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
