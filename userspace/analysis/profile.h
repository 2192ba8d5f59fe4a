#pragma once

#include <functional>
#include <memory>
#include <typeinfo>
#include <vector>

#include "analysis/history.h"
#include "analysis/names.h"
#include "analysis/rows/grouping.h"
#include "analysis/rows/selection.h"
#include "analysis/stats/tally.h"
#include "analysis/tracked_object.h"
#include "events/events.h"

namespace heapsnoop::analysis {

class Fold;
class OutsideLog;
struct GroupingState;

/// An accumulator for a profile to keep beyond its totals. Each costs time and memory.
struct Detail {
    const std::type_info* type;
    std::unique_ptr<ViewAccumulator> (*make)(uint64_t from_ns);
    bool needs_whole_stream;  // see Profile::whole_stream
};

/// The accumulator is made from the start of the selection, and the settings.
template <typename Accumulator, auto... kSettings>
inline constexpr Detail kKeep{&typeid(Accumulator),
                              [](uint64_t from_ns) -> std::unique_ptr<ViewAccumulator> {
                                  return std::make_unique<Accumulator>(from_ns, kSettings...);
                              },
                              Accumulator::kNeedsWholeStream};

/// Of several with the same type, the first counts.
using Details = std::vector<Detail>;

using ObjectVisitor = std::function<void(const TrackedObject&, Evidence)>;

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
        events::StackId first_stack = 0;
        uint32_t pool = 0;  // in `pools()`
    };

    /// An observer gets the stream as the profile does: the selected memory, up to the end of the range.
    explicit Profile(Grouping grouping = {}, Selection selection = {}, const Details& details = {},
                     std::shared_ptr<events::Sink> observer = nullptr);
    Profile(const Profile&) = delete;
    Profile& operator=(const Profile&) = delete;
    ~Profile() override;

    void accept(const events::Event& event) override { input_->accept(event); }
    void accept_samples(std::span<const events::Sample> samples) override { input_->accept_samples(samples); }
    void accept_frees(std::span<const events::Free> frees) override { input_->accept_frees(frees); }

    /// Keeps the Details up to date on a thread of their own, for a long stream that is read only at its end.
    /// Only before the first event.
    void use_second_thread();

    const Names& names() const;
    const History& history() const;
    const OutsideLog& outside() const { return *outside_; }
    const Grouper& grouper() const;
    const Selection& selection() const;
    /// The start of the selection or of the stream, whichever is last.
    uint64_t begin_ns() const;
    /// The end of the selection or of the stream, whichever is first.
    uint64_t end_ns() const;
    const std::vector<Row>& rows() const;
    /// The labels of the thread pools, if the grouping splits them.
    const std::vector<std::string>& pools() const;
    /// Of the sites of a SiteAndStackProfile: for each row by stack, the row that it adds to.
    std::span<const uint32_t> rows_by_stack() const;
    /// Visits the watched objects, selected or not, in the order of their ids.
    void for_each_live(const ObjectVisitor& visit) const;

    /// The same profile without the selection's range, with only the details that ask for it. Null if there is no range
    /// or none does.
    const Profile* whole_stream() const { return whole_stream_.get(); }

    /// What an estimate of allocations may lack, and one of watched objects.
    UnsampledBound unsampled_allocation() const;
    UnsampledBound unsampled_live() const;

    /// Throws std::out_of_range unless Details asked for it.
    template <typename Accumulator>
    const Accumulator& kept() const {
        return static_cast<const Accumulator&>(accumulator(typeid(Accumulator)));
    }

private:
    friend struct SiteAndStackProfile;

    /// The sites of a profile by stack that has had no event yet. What is fed to either reaches both.
    Profile(Profile& stacks, const Details& details);

    const ViewAccumulator& accumulator(const std::type_info& type) const;

    std::shared_ptr<Fold> fold_;
    const GroupingState& state_;
    std::shared_ptr<OutsideLog> outside_;
    std::shared_ptr<Profile> whole_stream_;
    std::shared_ptr<events::Sink> narrowed_;  // the fold and the observer
    std::shared_ptr<events::Sink> input_;     // the fold, and what comes before it
};

}  // namespace heapsnoop::analysis
