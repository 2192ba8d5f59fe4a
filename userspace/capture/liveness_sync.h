#pragma once

#include <optional>
#include <span>

#include "bpf/protocol.h"
#include "capture/thinner.h"

namespace heapsnoop::capture {

/// Follows this consumer's watched objects through the helper's batches and collections.
///
/// After a gap in their sequence it needs a resync: some of the objects may be dead. Until that has told which, the
/// collections that it passes on confirm nothing, so a lost free never shows as a leak.
class LivenessSync {
public:
    explicit LivenessSync(events::Sink& sink) : sink_(sink), thinner_(state_, sink) {}

    /// Earlier batches and collections are of no objects here, and need not all arrive.
    void start_at(uint32_t sequence) { next_sequence_ = sequence; }

    /// False if there is no room, which takes a helper that reports no deaths.
    bool born(const events::Sample& sample);
    void apply(const hs_batch_header& header, std::span<const hs_change> changes);
    void collected(uint32_t sequence, const std::optional<events::Collection>& collection);

    /// Follows another consumer's objects from here on. It then needs a resync.
    void inherit(CheckpointState state, uint64_t lost_bytes);
    /// Changes all names to those of a new stream, and gives `checkpoint` that stream's.
    void carry_over(IdRemapper& remapper, events::Sink& checkpoint);

    /// For a stream that will need no further checkpoint, before its first object. The long-lived dead are not kept,
    /// and the memory goes to a faster table.
    void forget_the_dead() {
        keeps_the_dead_ = false;
        state_.objects() = events::Tracker<CheckpointState::Object>(1 << 13);
    }

    /// Ends the stream.
    void finish() {
        release_held();
        thinner_.refine_all();
    }

    /// All that this tells of its objects goes through it.
    Thinner& thinner() { return thinner_; }

    CheckpointState& state() { return state_; }
    bool needs_resync() const { return needs_resync_; }
    uint64_t lost_bytes() const { return lost_bytes_; }

private:
    void emit(const auto& event) {
        thinner_.pass(event);
        state_.add(event);
    }
    void emit(const events::Free& free);
    void emit(const events::OffHeapFree& free);
    void forget(const auto& free);
    void follow(uint32_t sequence);
    void apply(hs_batch_kind kind, const hs_change& change);
    void end_resync();
    void release_held();

    events::Sink& sink_;
    CheckpointState state_;  // marks the objects that the resync under way has not listed
    Thinner thinner_;
    uint32_t next_sequence_ = 0;
    bool keeps_the_dead_ = true;
    bool needs_resync_ = false;
    bool in_resync_ = false;
    std::optional<events::Collection> held_;  // the latest since the gap, with the horizons of all of them
    uint64_t lost_bytes_ = 0;
};

/// Unknown for a value that is none.
events::Space to_space(uint64_t hs_space);
events::Memory to_memory(uint64_t hs_space);

}  // namespace heapsnoop::capture
