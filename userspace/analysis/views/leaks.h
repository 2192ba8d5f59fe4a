#pragma once

#include <vector>

#include "analysis/report.h"
#include "analysis/stats/growth.h"

namespace heapsnoop::analysis {

/// A row that keeps growing. It is a leak if there is no doubt, and otherwise a suspect.
struct Leak : Growth {
    uint32_t row = 0;  // of the profile
    Tally live;
    Tally unchecked;  // the part of that which may be garbage
};

/// Keeps what, besides the live set, tells a leak from turnover: the dead that may have lived long.
class Leaks : public ViewAccumulator {
public:
    explicit Leaks(uint64_t from_ns) : from_ns_(from_ns), now_ns_(from_ns) {}

    void born(std::span<const Birth> births) override;
    void recalled(const events::Collection& collection) override { now_ns_ = std::max(now_ns_, collection.start_ns); }
    void collected(const CollectionOutcome& outcome) override;
    void freed_late(const TrackedObject& object) override { remember(object); }
    void departed(const TrackedObject& object, uint64_t lifetime_ns) override { remember(object, lifetime_ns); }
    bool wants_departed() const override { return true; }

    /// Leaks, then suspects, the fastest first. Stacks are judged together with the others of their site.
    std::vector<Leak> find(const Profile& profile) const;

private:
    struct Progress {
        uint64_t time_ns;
        double allocated_bytes;  // by the whole JVM, before then
    };

    void remember(const TrackedObject& object, uint64_t lifetime_ns);
    void remember(const TrackedObject& object) { remember(object, now_ns_ - std::min(now_ns_, object.born_ns)); }
    double allocated_before(uint64_t time_ns) const;
    std::optional<Growth> judge(const SiteHistory& site, const History& history) const;
    std::optional<Growth> growth_until_idle(SiteHistory site) const;

    uint64_t from_ns_;
    uint64_t now_ns_;
    std::vector<Departed> departed_;
    size_t prune_at_ = 4096;
    double allocated_bytes_ = 0;
    std::vector<Progress> progress_;
};

/// Of one of the rows of a report of View::kLeaks.
const Growth& growth_of(const Report& report, const Report::Row& row);

}  // namespace heapsnoop::analysis
