// A leak must pass three tests. What fails one is a suspect, unless the evidence clears it.
// - Its survivors have the shape of growth: stats/growth.h, leaks/array_sizes.h and leaks/backlog.h.
// - Collections have confirmed them over three quarters of that growth, and have examined its start twice:
//   leaks/rounds.h.
// - The whole heap grew with them: leaks/turnover.h.
// leaks/groups.h says which sites are judged together. After a change to any rule, measure docs/estimates.md's table
// again with tools/leak-corpus.
#pragma once

#include <vector>

#include "analysis/leaks/allocation_clock.h"
#include "analysis/leaks/array_sizes.h"
#include "analysis/leaks/groups.h"
#include "analysis/leaks/rounds.h"
#include "analysis/report.h"

namespace heapsnoop::analysis {

/// Keeps what, besides the live set, tells a leak from turnover: the dead that may have lived long, and the whole heap.
class Leaks : public ViewAccumulator {
public:
    /// A part of a healthy program's run can look like a leak.
    static constexpr bool kNeedsWholeStream = true;

    explicit Leaks(uint64_t from_ns) : from_ns_(from_ns), now_ns_(from_ns), clock_(from_ns) {}

    void started(const events::Start& start) override { heap_.start(start); }
    void born(std::span<const Birth> births) override {
        clock_.add(births);
        heap_.add(births);
        arrays_.add(births);
    }
    void filled(const TrackedObject& array, const events::ArrayFill& fill) override {
        fills_.push_back({array.born_ns, array.size_bytes, fill.time_ns, std::min(fill.bytes, array.size_bytes)});
    }
    void recalled(const events::Collection& collection) override;
    void collected(const CollectionOutcome& outcome) override;
    void measured(const events::Gauges& gauges) override { heap_.add_ceiling(gauges.time_ns, gauges.heap_used_bytes); }
    void freed_late(const TrackedObject& object) override { remember(object); }
    void departed(const TrackedObject& object, uint64_t lifetime_ns) override { remember(object, lifetime_ns, 0); }
    bool wants_departed() const override { return true; }

    /// Stacks are judged together with the others of their site.
    LeakFindings find(const Profile& profile) const;

private:
    void remember(const TrackedObject& object, uint64_t lifetime_ns, uint64_t least_lifetime_ns);
    void remember(const TrackedObject& object);
    std::map<RowKey, SiteGroup> sites_until(uint64_t to_ns, const Profile& profile) const;
    void find_copied_arrays(std::map<RowKey, SiteGroup>& sites, uint64_t to_ns, const Profile& profile) const;
    bool has_jvm_gone_on_without(const SiteHistory& site) const;
    bool stopped_with_jvm(SiteHistory site) const;
    std::optional<Growth> shape_of(const SiteHistory& site) const;
    void prove_backlogs(std::vector<SiteGroup>& groups, const SiteHistory& range, const HeapChange& heap) const;
    void require_proof(const SiteHistory& site, Growth& growth, const History& history) const;

    uint64_t from_ns_;
    uint64_t now_ns_;
    std::vector<Departed> departed_;
    size_t prune_at_ = 4096;
    AllocationClock clock_;
    Rounds rounds_;
    HeapLevels heap_;
    ArraySizes arrays_;
    std::vector<Fill> fills_;
};

/// Of a report of View::kLeaks.
const LeakFindings& findings_of(const Report& report);
const Leak& growth_of(const Report& report, const Report::Row& row);

}  // namespace heapsnoop::analysis
