#pragma once

#include "jvmti-map/hotspot/safe_memory.h"
#include "jvmti-map/liveness/change_reporter.h"
#include "jvmti-map/liveness/watched_set.h"
#include "jvmti-map/liveness/z_cycles.h"
#include "jvmti-map/liveness/z_granule_set.h"

namespace helper {

using vmstructs::kZOld;
using vmstructs::kZYoung;
using vmstructs::ZFollowed;
using vmstructs::ZMark;
using vmstructs::ZPhase;
using vmstructs::ZPhases;

/// Follows the watched objects on generational ZGC by address, since its young collections treat a weak handle as
/// strong.
///
/// A pause does only what cannot wait: it saves what aging makes the young pages forget. The helper's thread examines
/// and moves the objects, and reads through a pipe, since the collector frees pages meanwhile. What it has not done
/// when a table is about to be reused, that pause does. An entry is one word, so the two never wait for each other: the
/// helper's thread only exchanges a word for a later one, and fails if a pause has been there first.
///
/// No verdict is passed on, and no pause reads without the pipe, before a marking has treated two objects of known fate
/// rightly. Whatever then contradicts the layout ends the following for good, and its objects count as lost.
/// It is contradicted if a forwarding table's entries do not lie where their hashes say, if a page that has aged has
/// another bitmap, if the kept object is not where it was followed to, or if a pause leads to no next phase.
class ZFollower {
public:
    struct Storage {
        ZGranuleSet young_granules;
        vmstructs::ZYoungMarks young_marks;
    };

    constexpr ZFollower(Storage& storage, const PauseCounters& pauses, WatchedSet& watched, ChangeReporter& reporter)
        : storage_(storage), pauses_(pauses), watched_(watched), reporter_(reporter) {}

    /// For the allocating thread, while the entry is claimed.
    void admit(JNIEnv* jni, jobject object, uint32_t index);

    // For the VM thread.
    void on_start();
    /// Returns false if the pause will be reported later, with an outcome.
    bool on_finish(const hs_gc& gc);

    // The rest is for the helper's thread.

    /// Makes the objects of known fate, or lets go of them. Pauses must be observed while it has them.
    void keep_witnesses(JNIEnv* jni, bool wanted);

    /// Takes the objects as far as the collector has got, and reports the cycles whose outcome is then known. Returns
    /// false if one is still moving objects.
    bool poll(JNIEnv* jni);
    uint64_t last_pause_ns() const { return last_pause_ns_; }

    /// While no pause is observed.
    void reset();

private:
    using Word = vmstructs::AtomicZFollowed;
    using Walker = vmstructs::ZWalker<hotspot::GuardedMemory>;
    using ZResult = std::optional<ZFollowed>;

    static constexpr uint32_t kWitness = HS_MAX_WATCHED;  // in place of an index
    static constexpr int kMostTries = 64;                 // to get something done between two pauses
    static constexpr std::atomic<bool> kAlwaysMapped = true, kNeverProved = false;

    /// How far the helper's thread has got with a generation. A pause that finds it finished looks at no object.
    class Progress {
    public:
        /// The entries before this index have been examined.
        uint32_t examined(uint32_t cycle) const {
            const uint64_t word = examined_;
            return word >> 32 == cycle ? static_cast<uint32_t>(word) : 0;
        }
        void set_examined(uint32_t cycle, uint32_t end) { examined_ = uint64_t{cycle} << 32 | end; }
        bool has_examined(ZPhase phase) const {
            return phase.stage == ZPhase::kMark || examined(phase.cycle) == HS_MAX_WATCHED;
        }

        void set_moved(ZPhase phase) { moved_ = phase.relocated(); }
        bool has_moved(ZPhase phase) const { return moved_ == phase.relocated(); }

    private:
        std::atomic<uint64_t> examined_;
        std::atomic<uint32_t> moved_;
    };

    static void prefetch_page(uint32_t granule);
    std::optional<uint64_t> enter(JNIEnv* jni, jobject object, Word& word);
    bool make_witnesses(JNIEnv* jni);
    bool is_kept_witness_in_place(JNIEnv* jni) const;
    void note_step(uint32_t index, ZFollowed from, ZFollowed to, const ZPhases& phases);

    // In a pause. They return false if the tables are not what they seem.
    Walker walker_in_pause(const ZPhases& phases, std::optional<hotspot::SafeMemory>& pipe);
    void cancel_entries();
    template <typename Step>
    bool step_all(const ZPhases& phases, Step step, uint32_t first = 0);
    template <typename Step>
    bool step_witnesses(const ZPhases& phases, Step step);
    bool finish_examining(int generation, const ZPhases& phases);
    bool finish_moving(int generation, const ZPhases& phases);
    bool save_young_marks(const Walker& walker, uint32_t cycle);
    bool end_young_marking(const ZPhases& phases);
    bool start_old_relocation(const ZPhases& phases);

    // On the helper's thread.
    std::optional<ZPhases> phases_between_pauses(JNIEnv* jni) const;
    void examine(int generation, const ZPhases& phases, Walker& walker, const hotspot::SafeMemory& pipe);
    void move(int generation, const ZPhases& phases, Walker& walker);
    bool catch_up(const ZPhases& phases);
    void report(int generation, const ZCycles::Outcome& outcome);

    Storage& storage_;
    const PauseCounters& pauses_;
    WatchedSet& watched_;
    ChangeReporter& reporter_;

    std::atomic<bool> marks_proved_, forwardings_proved_;
    Word kept_, dropped_;
    std::atomic<uint32_t> witnesses_cycle_;  // the young cycle in which they were made; 0 while there are none
    jobject kept_handle_ = nullptr;
    uint32_t prefetched_cycle_ = 0;

    std::atomic<uint32_t> entering_;  // the threads in `enter`
    Progress progress_[2];
    std::atomic<uint64_t> last_pause_ns_;

    // The VM thread's own.
    ZPhases before_{};
    uint64_t major_pauses_ = 0;

    ZCycles cycles_;
};

}  // namespace helper
