#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "analysis/grouping.h"
#include "analysis/history.h"
#include "analysis/names.h"
#include "analysis/tally.h"
#include "events/events.h"

namespace heapsnoop::analysis {

/// What the collections so far have proved about a watched object that has not been freed.
enum class Evidence : uint8_t {
    kUnexamined,  // no collection has looked at it
    kUnchecked,   // it is outside the young spaces, and no collection has covered its space since it got there
    kConfirmed,
};

/// Folds an event stream into one total per row and the set of watched objects. Its memory follows the definitions,
/// the rows and that set, not the number of samples. One thread feeds it, and may read it between events.
///
/// Texts, frames, stacks and threads must be defined before use. Unknown object ids are ignored.
class Profile : public events::Sink {
public:
    /// Far more than a helper watches. `accept` throws Error beyond it.
    static constexpr size_t kMaxLiveObjects = 1 << 21;

    struct Row {
        RowKey key;
        Tally allocated;
        Tally freed;
    };

    explicit Profile(Grouping grouping = {});
    ~Profile() override;

    void accept(const events::Event& event) override;

    const Names& names() const;
    const History& history() const;
    const Grouper& grouper() const;
    const std::vector<Row>& rows() const;
    /// Visits the watched objects in the order of their ids, with the indexes of their rows.
    void for_each_live(const std::function<void(size_t row, const Weighted&, Evidence)>& visit) const;

private:
    class Fold;
    std::unique_ptr<Fold> fold_;
};

}  // namespace heapsnoop::analysis
