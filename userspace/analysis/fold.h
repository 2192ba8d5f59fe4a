// The state behind a Profile.
#pragma once

#include <optional>

#include "analysis/rows/by_row.h"
#include "analysis/rows/row_table.h"
#include "analysis/task_batches.h"
#include "events/tracker.h"

namespace heapsnoop::analysis {

/// What is kept for one grouping.
struct GroupingState {
    GroupingState(Grouping grouping, uint64_t from_ns, const Details& details);

    /// In `accumulators`, or their number if there is none of that type.
    size_t index_of(const std::type_info& type) const;

    RowTable table;
    std::vector<std::unique_ptr<ViewAccumulator>> accumulators;
};

/// Follows each object of a stream from its sample to its end, adds it to its row, and notifies the accumulators.
class Fold final : public events::Sink {
public:
    Fold(Grouping grouping, Selection chosen, const Details& details);

    /// Adds a grouping by site, whose rows are sums of those of `main`, which must be by stack.
    /// Only before the first event.
    GroupingState& add_sites(const Details& details);

    /// Moves the work of the accumulators to another thread. Only before the first event.
    void use_second_thread() { batches_.emplace(); }
    /// Brings the accumulators and the sites up to date.
    void settle();

    void accept(const events::Event& event) override;
    void accept_samples(std::span<const events::Sample> samples) override;
    void accept_frees(std::span<const events::Free> frees) override;

    const std::vector<Profile::Row>& rows_of(const GroupingState& state);
    /// In the order of their ids, since sums of doubles depend on their order.
    const std::vector<const TrackedObject*>& live_objects();
    std::span<const uint32_t> site_rows() const { return site_rows_; }
    /// With its row in that grouping.
    TrackedObject with_row_in(const GroupingState& state, TrackedObject object) const {
        if (&state != &main) move_to_site(object);
        return object;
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
    void add(const events::Move& move);
    void add(const events::Reweigh& reweigh);
    void add(const events::ArrayFill& fill);
    void add(const events::Collection& collection);
    void add(const events::PastCollection& past);
    void add(const events::Survivor& survivor);
    void add(const events::Departed& departed);
    void add(const events::Gauges& gauges);
    void add(const events::End& end);
    /// A filter has taken these away.
    void add(const events::OffHeapFree& /*free*/) {}
    void add(const events::OffHeapTotal& /*total*/) {}
    void add(const auto& event) { history.add(event); }

    void forget_results();
    uint32_t row_of(const events::Sample& sample);
    void count_if_early(events::ThreadId thread, const TrackedObject& object);
    void watch(events::ObjectId id, const TrackedObject& object);
    void free_without_collection(const TrackedObject& object);
    void find_sites_of_new_rows();
    void move_to_site(TrackedObject& object) const {
        if (object.row != TrackedObject::kNoRow) object.row = site_rows_[object.row];
    }
    void move_to_site(std::vector<TrackedObject>& objects) const;
    void move_to_site(std::vector<Birth>& births) const;
    void move_to_site(std::vector<Moved>& moves) const;
    bool has_accumulators() const { return !main.accumulators.empty() || (sites_ && !sites_->accumulators.empty()); }
    void notify(const auto& call, auto&... objects);
    void notify_about(TrackedObject object, const auto& call) { notify(call, object); }

    events::Tracker<TrackedObject> tracker_{1 << 13};
    std::vector<const TrackedObject*> live_objects_;  // empty after an event
    Filter filter_;
    std::optional<GroupingState> sites_;
    std::vector<uint32_t> site_rows_;  // by row of `main`
    size_t rows_with_sites_ = 0;
    bool are_sites_summed_ = false;
    ByRow<uint8_t> early_samples_;  // by thread
    std::vector<Birth> births_;     // only to reuse its memory
    // Since the last Collection, and only for accumulators.
    std::vector<TrackedObject> dead_;
    std::vector<Moved> moved_;
    std::optional<TaskBatches> batches_;  // last, since a running batch uses the rest
};

}  // namespace heapsnoop::analysis
