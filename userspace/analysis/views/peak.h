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
    void carried(const TrackedObject& object) override { add_object(object); }
    void born(std::span<const Birth> births) override;
    void reweighed(const TrackedObject& object, uint64_t weight_bytes) override;
    void collected(const CollectionOutcome& outcome) override;
    void freed_late(const TrackedObject& object) override { count_death(object); }

    const std::optional<NumberedCollection>& collection() const { return collection_; }
    /// Visits its survivors. One is confirmed if that collection or any later one proved it alive.
    void for_each_survivor(const Profile& profile, const ObjectVisitor& visit) const;

private:
    struct BirthGroup {
        uint64_t first_born_ns;
        double bytes;
    };

    void add_object(const TrackedObject& object);
    void add_bytes(const TrackedObject& object, double bytes);
    void count_death(const TrackedObject& object);
    bool is_survivor(const TrackedObject& object) const {
        return collection_ && object.born_ns <= collection_->young_horizon_ns;
    }
    Evidence evidence_at_peak(const TrackedObject& object) const;

    uint64_t from_ns_;
    uint64_t young_horizon_ns_ = 0;
    uint64_t old_horizon_ns_ = 0;
    double examined_bytes_ = 0;
    std::deque<BirthGroup> unexamined_;

    std::optional<NumberedCollection> collection_;
    double peak_bytes_ = 0;
    std::vector<std::pair<TrackedObject, Evidence>> dead_since_;
};

}  // namespace heapsnoop::analysis
