#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "analysis/profile.h"

namespace heapsnoop::analysis {

/// Finds the collection in the selection's range that left the most watched bytes behind, whatever the patterns, and
/// keeps those of its survivors that have died since.
class Peak : public ViewAccumulator {
public:
    explicit Peak(uint64_t from_ns) : from_ns_(from_ns) {}

    void recalled(const events::Collection& collection) override;
    void carried(const TrackedObject& life) override { add_newcomer(life); }
    void born(std::span<const Birth> births) override;
    void reweighed(const TrackedObject& life, uint64_t weight_bytes) override;
    void collected(const Outcome& outcome) override;
    void freed_late(const TrackedObject& life) override { bury(life); }

    const std::optional<NumberedCollection>& collection() const { return collection_; }
    /// Visits its survivors. One is confirmed if that collection or any later one proved it alive.
    void for_each_survivor(const Profile& profile,
                           const std::function<void(const TrackedObject&, Evidence)>& visit) const;

private:
    struct Newcomers {
        uint64_t first_born_ns;
        double bytes;
    };

    void add_newcomer(const TrackedObject& life);
    void add_bytes(const TrackedObject& life, double bytes);
    void bury(const TrackedObject& life);
    bool is_survivor(const TrackedObject& life) const {
        return collection_ && life.born_ns <= collection_->young_horizon_ns;
    }
    Evidence hindsight(const TrackedObject& life) const;

    uint64_t from_ns_;
    uint64_t young_horizon_ns_ = 0;
    uint64_t old_horizon_ns_ = 0;
    double examined_bytes_ = 0;
    std::deque<Newcomers> unexamined_;

    std::optional<NumberedCollection> collection_;
    double peak_bytes_ = 0;
    std::vector<std::pair<TrackedObject, Evidence>> dead_since_;
};

}  // namespace heapsnoop::analysis
