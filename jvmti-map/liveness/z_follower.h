#pragma once

#include "jvmti-map/liveness/change_reporter.h"
#include "jvmti-map/liveness/watched_set.h"
#include "jvmti-map/liveness/z_cycles.h"

namespace helper {

/// Follows the watched objects on generational ZGC by address, since its young collections treat a weak handle as
/// strong.
///
/// A pause does only what cannot wait: it reads the young live maps, which aging resets. The helper's thread does the
/// rest, through a pipe, since the collector frees pages meanwhile. What it has not done when a table is about to be
/// reused, that pause does. An entry is one word, so the two never wait for each other: the helper's thread only
/// exchanges a word for a later one, and fails if a pause has been there first.
///
/// No verdict is passed on, and no pause reads without the pipe, before a marking has treated two objects of known fate
/// rightly. Whatever then contradicts the layout ends the following for good, and its objects count as lost.
class ZFollower {
public:
    constexpr ZFollower(const PauseCounters& pauses, WatchedSet& watched, ChangeReporter& reporter)
        : pauses_(pauses), watched_(watched), reporter_(reporter) {}

    /// For the allocating thread, while the entry is claimed.
    void admit(JNIEnv* jni, jobject object, uint32_t index);

    // For the VM thread.
    void on_start();
    /// Returns false if the pause will be reported later, with an outcome.
    bool on_finish(const hs_gc& gc);

    // The rest is for the helper's thread.

    /// Makes the objects of known fate, or lets go of them. Pauses must be observed while it has them.
    void keep_witnesses(JNIEnv* jni, bool wanted);

    /// Reports the cycles whose outcome is known. Returns false if one is still moving objects.
    bool poll(JNIEnv* jni);

    /// While no pause is observed.
    void reset() { cycles_.reset(); }

private:
    using Word = vmstructs::AtomicZFollowed;

    std::optional<uint64_t> enter(JNIEnv* jni, jobject object, Word& word) const;
    bool make_witnesses(JNIEnv* jni);
    bool is_kept_witness_in_place(JNIEnv* jni) const;

    void note_promotion(uint32_t index, vmstructs::ZFollowed from, vmstructs::ZFollowed to,
                        const vmstructs::ZPhases& phases);
    template <typename Step>
    bool step_all(const vmstructs::ZPhases& phases, Step step);
    template <typename Step>
    bool step_witnesses(Step step);
    bool end_young_marking(const vmstructs::ZPhases& phases);
    bool catch_up_old(const vmstructs::ZPhases& phases);
    bool start_old_relocation(const vmstructs::ZPhases& phases);

    std::optional<vmstructs::ZPhases> phases_between_pauses(JNIEnv* jni) const;
    std::array<bool, 2> catch_up(const vmstructs::ZPhases& phases);
    void report(int generation, const ZCycles::Outcome& outcome);

    const PauseCounters& pauses_;
    WatchedSet& watched_;
    ChangeReporter& reporter_;

    std::atomic<bool> marks_proved_, forwardings_proved_;
    Word kept_, dropped_;
    std::atomic<uint32_t> witnesses_cycle_;  // the young cycle in which they were made; 0 while there are none
    jobject kept_handle_ = nullptr;

    // The VM thread's own.
    vmstructs::ZPhases before_{};
    uint64_t major_pauses_ = 0;

    ZCycles cycles_;
};

}  // namespace helper
