#pragma once

#include <map>

#include "analysis/profile.h"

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
    bool has_survived(const Suspect& suspect) const { return suspect.born_ns < examined_ns_; }

    /// At most `limit` of them by rising id. If some are left out, the others carry their weight.
    std::vector<Suspect> choose(size_t limit) const;

private:
    Profile profile_;
    std::map<events::ObjectId, Suspect> watched_;
    uint64_t examined_ns_ = 0;
};

}  // namespace heapsnoop::analysis
