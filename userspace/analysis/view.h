// What a view counts. render/views/ says how each is shown, and lists them.
#pragma once

#include <any>
#include <deque>
#include <optional>
#include <string_view>

#include "analysis/profile.h"
#include "analysis/rows/by_row.h"

namespace heapsnoop::analysis {

inline constexpr Tally kEmptyTally;

/// A row before its intervals are known.
struct RowTallies {
    uint32_t index = 0;  // in the profile
    const Tally* amount = &kEmptyTally;
    const Tally* part = &kEmptyTally;  // a second amount, such as what is unchecked or promoted
};

/// The objects that a collection has examined and left alive, by row.
class Survivors {
public:
    void add(const TrackedObject& object, Evidence evidence);
    /// The part is what may be promoted garbage. The tallies last as long as this.
    RowTallies of(uint32_t row) const;

private:
    struct Sums {
        Tally all;
        Tally unchecked;
    };

    std::deque<Sums> sums_;
    ByRow<uint32_t> places_;  // in `sums_`, from 1
};

struct ViewRows {
    std::vector<RowTallies> rows;
    std::any extra;  // what else the view has worked out, which the Report keeps
};

struct View {
    enum class Order : uint8_t { kByAmount, kByPart, kAsGiven };

    std::string_view word;
    /// What the profile must keep for the rows.
    std::optional<Detail> detail;
    /// Visits the selected objects of the moment that the view is about, unless that is the end of the range.
    void (*for_each_survivor)(const Profile& profile, const ObjectVisitor& visit) = nullptr;
    ViewRows (*rows)(const Profile& profile, const Survivors& survivors) = nullptr;
    Order order = Order::kByAmount;
    /// Whether it counts all samples, and not only the watched objects.
    bool counts_allocations = false;

    bool operator==(const View& other) const { return word == other.word; }

    /// Those that other analyses build on. A view need not be among them.
    static const View kLive, kAlloc, kGarbage, kPeak, kLeaks, kLifetimes, kGc;
};

/// The rows of the profile for which `tallies_of(index)` has samples.
ViewRows sampled_rows(const Profile& profile, const auto& tallies_of) {
    ViewRows found;
    const size_t count = profile.rows().size();
    found.rows.reserve(count);
    for (uint32_t index = 0; index < count; ++index) {
        const RowTallies row = tallies_of(index);
        if (row.amount->samples() != 0 || row.part->samples() != 0) found.rows.push_back(row);
    }
    return found;
}

ViewRows surviving_rows(const Profile& profile, const Survivors& survivors);

}  // namespace heapsnoop::analysis
