#pragma once

#include "analysis/profile.h"
#include "events/tracker.h"

namespace heapsnoop::analysis {

/// The watched objects of an event stream by id, each with its site: what a search of the heap looks for.
class SearchTargets : public events::Sink {
public:
    struct Suspect {
        events::ObjectId id;
        uint64_t born_ns;
        RowKey key;
        Weighted weight;
    };

    explicit SearchTargets(Grouping grouping) : profile_(std::move(grouping)) {}

    void accept(const events::Event& event) override;

    const Profile& profile() const { return profile_; }
    bool has_survived(const Suspect& suspect) const { return suspect.born_ns < profile_.history().young_horizon_ns(); }

    /// At most `limit` of them by rising id. If some are left out, the others carry their weight.
    std::vector<Suspect> choose(size_t limit) const;

private:
    struct Object : events::WatchedObject {
        RowKey key{};
    };

    void watch(const events::Sample& sample);

    Profile profile_;
    events::Tracker<Object> watched_;
};

}  // namespace heapsnoop::analysis
