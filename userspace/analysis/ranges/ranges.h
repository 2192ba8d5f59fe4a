#pragma once

#include "analysis/ranges/cell_table.h"
#include "analysis/view_tallies.h"
#include "analysis/views/timeline.h"

namespace heapsnoop::analysis {

/// Keeps when the objects of each row were born, examined, promoted and freed, to the slot of the Timeline. A view of
/// any range of slots is then a sum of cells, and has the estimates that a Selection of that range gives.
class Ranges : public ViewAccumulator {
public:
    explicit Ranges(uint64_t from_ns) : born_from_ns_(from_ns), from_ns_(from_ns) {}

    void started(const events::Start& start) override { from_ns_ = std::max(from_ns_, start.segment_ns); }
    void recalled(const events::Collection& collection) override { add_horizon(collection); }
    void born(std::span<const Birth> births) override;
    void collected(const CollectionOutcome& outcome) override;
    void freed_late(const TrackedObject& object) override { count_death(object); }

    /// `slot_ns` is that of the same stream's Timeline. The peak and the leaks are those of the whole stream, so a
    /// range only picks their objects by birth.
    CellTable cells(const ViewTallies& tallies, uint64_t slot_ns) const;

private:
    /// A collection, and the latest birth that it or an earlier one examined.
    struct Horizon {
        uint64_t born_ns;
        uint64_t start_ns;
    };

    void reach(uint64_t time_ns);
    uint8_t slot_at(uint64_t time_ns) const;
    SlotSpan span_from(uint64_t time_ns) const { return {slot_at(time_ns), slot_at(time_ns)}; }
    SlotSpan span_of_survivor(const TrackedObject& object) const;
    void add_horizon(const events::Collection& collection);
    void count_death(const TrackedObject& object);

    uint64_t born_from_ns_;
    uint64_t from_ns_;
    uint64_t latest_ns_ = 0;
    uint64_t death_ns_ = 0;
    uint64_t slot_ns_ = Timeline::kShortestSlotNs;
    std::vector<Horizon> horizons_;
    CellTable allocated_, freed_, promoted_;
    CellTable survived_;  // a collection, and were freed by a later one
};

}  // namespace heapsnoop::analysis
