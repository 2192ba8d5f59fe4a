#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "analysis/history.h"
#include "analysis/names.h"
#include "analysis/rows/grouping.h"
#include "analysis/rows/selection.h"
#include "analysis/stats/tally.h"
#include "analysis/tracked_object.h"
#include "events/events.h"

namespace heapsnoop::analysis {

class CollectionLog;
class Fold;
class Leaks;
struct GroupingState;
class Lifetimes;
class Peak;
class Timeline;

/// How much is kept about collections. Each adds to the one before.
enum class CollectionDepth : uint8_t {
    kTotals,       // of each collection, and what each row had promoted
    kLargestRows,  // of each collection
    kFreedRows,    // what all collections freed of each row
};

/// What a profile keeps beyond its totals. Each costs time and memory.
struct Details {
    bool lifetimes = false;
    bool collections = false;
    bool peak = false;
    bool leaks = false;
    bool timeline = false;
    CollectionDepth collection_depth = CollectionDepth::kFreedRows;
};

/// Folds an event stream into one total per row and the set of watched objects. Its memory follows the definitions,
/// the rows and that set, not the number of samples, unless it keeps Details. One thread feeds it, and may read it
/// between events; what an accessor returns is up to date only as of that call.
///
/// Texts, frames, stacks and threads must be defined before use. Unknown object ids are ignored.
class Profile : public events::Sink {
public:
    /// Far more than a helper watches. `accept` throws Error beyond it.
    static constexpr size_t kMaxLiveObjects = 1 << 21;

    /// Of the objects that the selection admits and that were born in its range. Indexes never change. The objects of a
    /// checkpoint are in no `allocated`, and in `freed` once they die.
    struct Row {
        RowKey key;
        Tally allocated;
        Tally freed;
        double earliness = 0;  // its part of History::earliness
    };

    explicit Profile(Grouping grouping = {}, Selection selection = {}, Details details = {});
    Profile(const Profile&) = delete;
    Profile& operator=(const Profile&) = delete;
    ~Profile() override;

    void accept(const events::Event& event) override { entrance_->accept(event); }
    void accept_samples(std::span<const events::Sample> samples) override { entrance_->accept_samples(samples); }
    void accept_frees(std::span<const events::Free> frees) override { entrance_->accept_frees(frees); }

    const Names& names() const;
    const History& history() const;
    const Grouper& grouper() const;
    const Selection& selection() const;
    /// The start of the selection or of the stream, whichever is last.
    uint64_t begin_ns() const;
    /// The end of the selection or of the stream, whichever is first.
    uint64_t end_ns() const;
    const std::vector<Row>& rows() const;
    /// Visits the watched objects, selected or not, in the order of their ids.
    void for_each_live(const std::function<void(const TrackedObject&, Evidence)>& visit) const;

    /// What an estimate of allocations may lack, and one of watched objects.
    UnsampledBound allocation_blindness() const;
    UnsampledBound live_blindness() const;

    /// Each throws std::bad_optional_access unless Details asked for it.
    const Lifetimes& lifetimes() const;
    const CollectionLog& collections() const;
    const Peak& peak() const;
    const Leaks& leaks() const;
    const Timeline& timeline() const;

private:
    friend struct SiteAndStackProfile;

    /// The sites of a profile by stack that has had no event yet. What is fed to either reaches both.
    Profile(Profile& stacks, Details details);

    std::shared_ptr<Fold> fold_;
    const GroupingState& level_;
    std::shared_ptr<events::Sink> entrance_;  // the fold, or a Cutoff before it
};

}  // namespace heapsnoop::analysis
