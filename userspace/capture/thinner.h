#pragma once

#include "capture/checkpoint_state.h"

namespace heapsnoop::capture {

/// Keeps a stream coarser than its samples, except for those that survive.
///
/// A sample passes at once if sampling at the stream's interval would have taken it, and with the weights that it would
/// then have. The others are held back in the checkpoint state, and die there unseen. Later a survivor is refined: one
/// that has passed gets its own weight in a Reweigh, and one that was held back enters as a Survivor. Which are
/// refined, and when, does not depend on which have passed. So the stream is unbiased wherever it is cut, and no event
/// waits. The first collection that an object survives takes it part of the way at once.
class Thinner {
public:
    /// The arguments must outlive this.
    Thinner(CheckpointState& state, events::Sink& sink) : state_(state), sink_(sink) {}

    /// For the samples from now on. With 0, as at first, all pass.
    void set_interval(uint32_t interval_bytes) { interval_bytes_ = interval_bytes; }
    void set_refinements_per_second(double count) { refinements_per_second_ = count; }

    /// After the state has had it. The priority is the helper's.
    void pass(events::Sample sample, uint64_t priority_bytes);
    /// These come before the state has had them, and only for objects that it has.
    void pass(const events::Free& free);
    void pass(const events::Move& move);
    void pass(const events::Reweigh& reweigh);
    void pass(const events::Collection& collection);

    /// Refines as many as the rate allows of those that have outlived a second and a collection. Each stack's oldest
    /// comes first, so that a busy cache does not hold up a small leak.
    void refine(uint64_t now_ns);
    /// At the end of the tracing: all that have outlived a collection.
    void refine_all();

    uint64_t passed_samples() const { return passed_samples_; }

private:
    using Entry = std::pair<events::ObjectId, CheckpointState::Object*>;

    bool is_in_stream(events::ObjectId id);
    std::vector<Entry> unrefined_born_by(uint64_t time_ns);
    void refine_survivors_partly();
    void enter(events::ObjectId id, CheckpointState::Object& object);
    void refine(std::span<const Entry> entries);

    CheckpointState& state_;
    events::Sink& sink_;
    uint32_t interval_bytes_ = 0;
    double refinements_per_second_ = 0;
    double refinements_left_ = 0;
    uint64_t refined_ns_ = 0;
    uint64_t young_horizon_ns_ = 0;
    uint64_t passed_samples_ = 0;
    bool may_have_unrefined_ = false;
};

}  // namespace heapsnoop::capture
