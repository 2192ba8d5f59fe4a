// The state behind a Profile.
#pragma once

#include <optional>

#include "analysis/rows/by_row.h"
#include "analysis/rows/row_table.h"
#include "analysis/views/collection_log.h"
#include "analysis/views/leaks.h"
#include "analysis/views/lifetimes.h"
#include "analysis/views/peak.h"
#include "analysis/views/timeline.h"
#include "events/tracker.h"

namespace heapsnoop::analysis {

/// What is kept for one grouping.
struct GroupingState {
    GroupingState(Grouping grouping, uint64_t from_ns, Details details);
    GroupingState(const GroupingState&) = delete;
    GroupingState& operator=(const GroupingState&) = delete;

    RowTable table;
    std::optional<Lifetimes> lifetimes;
    std::optional<CollectionLog> collections;
    std::optional<Peak> peak;
    std::optional<Leaks> leaks;
    std::optional<Timeline> timeline;
    std::vector<ViewAccumulator*> followers;  // those of the above that are there
};

/// Follows each object of a stream from its sample to its end, adds it to its row, and tells the followers.
class Fold final : public events::Sink {
public:
    Fold(Grouping grouping, Selection chosen, Details details);

    /// Adds a level whose rows are sums of the main one's, which must be by stack. Only before the first event.
    GroupingState& add_sites(Details details);

    void accept(const events::Event& event) override;
    void accept_samples(std::span<const events::Sample> samples) override;
    void accept_frees(std::span<const events::Free> frees) override;

    const std::vector<Profile::Row>& rows_of(const GroupingState& level);
    /// In the order of their ids, since sums of doubles depend on their order.
    const std::vector<const TrackedObject*>& live_objects();
    /// With its row on that level.
    TrackedObject on_level(const GroupingState& level, TrackedObject life) const {
        if (&level != &main) move_to_site(life);
        return life;
    }

    Selection selection;
    Names names;
    History history;
    GroupingState main;

private:
    void add(const events::Start& start);
    void add(const events::Text& text);
    void add(const events::Frame& frame);
    void add(const events::Stack& stack);
    void add(const events::Thread& thread);
    void add(const events::Sample& sample) { accept_samples({&sample, 1}); }
    void add(const events::Free& free) { accept_frees({&free, 1}); }
    void add(const events::OffHeapFree& free);
    void add(const events::Move& move);
    void add(const events::Reweigh& reweigh);
    void add(const events::Collection& collection);
    void add(const events::PastCollection& past);
    void add(const events::Survivor& survivor);
    void add(const events::Departed& departed);
    void add(const events::Gauges& gauges);
    void add(const auto& event) { history.add(event); }

    void forget_results();
    uint32_t row_of(const events::Sample& sample);
    void count_if_early(events::ThreadId thread, const TrackedObject& life);
    void watch(events::ObjectId id, const TrackedObject& life);
    void free_without_collection(const TrackedObject& life);
    void find_sites_of_new_rows();
    void move_to_site(TrackedObject& life) const {
        if (life.row != TrackedObject::kNoRow) life.row = site_rows_[life.row];
    }
    bool has_followers() const { return !main.followers.empty() || (sites_ && !sites_->followers.empty()); }
    void tell(const auto& news, const auto& move_to_sites);
    void tell_about(TrackedObject life, const auto& news);

    events::Tracker<TrackedObject> tracker_{1 << 13};
    std::vector<const TrackedObject*> live_objects_;  // empty after an event
    Filter filter_;
    std::optional<GroupingState> sites_;
    std::vector<uint32_t> site_rows_;  // by row of `main`
    bool are_sites_summed_ = false;
    ByRow<uint8_t> early_samples_;  // by thread
    std::vector<Birth> births_;     // only to reuse its memory
    // Since the last Collection, and only for followers.
    std::vector<TrackedObject> dead_;
    std::vector<Moved> moved_;
};

}  // namespace heapsnoop::analysis
