#pragma once

#include <array>
#include <optional>
#include <vector>

#include "analysis/report.h"
#include "analysis/rows/by_row.h"

namespace heapsnoop::analysis {

/// The upper ends of the buckets of lifetimes, each of which includes its end.
inline constexpr auto kLifetimeBoundsNs = [] {
    auto bounds = std::to_array<uint64_t>({1,       2,       5,         10,        20,         50,     100,    200,
                                           500,     1'000,   2'000,     5'000,     10'000,     20'000, 60'000, 120'000,
                                           300'000, 600'000, 1'200'000, 3'600'000, 21'600'000, 0});
    for (uint64_t& bound : bounds) bound *= 1'000'000;
    bounds.back() = kForever;
    return bounds;
}();

/// The same for ages, which count the collections that an object survived.
inline constexpr auto kAgeBounds =
    std::to_array<uint64_t>({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 31, 63, 255, kForever});

// Estimated bytes in each bucket.
using LifetimeHistogram = std::array<double, kLifetimeBoundsNs.size()>;
using AgeHistogram = std::array<double, kAgeBounds.size()>;

/// The bucket in which the running sum reaches that fraction; none for an empty histogram.
std::optional<size_t> quantile_bucket(std::span<const double> histogram, double fraction);

/// Estimated bytes, indexed by events::Space.
struct Flow {
    using BySpace = std::array<double, kSpaces>;
    BySpace born{};                        // or was there at a checkpoint
    std::array<BySpace, kSpaces> moved{};  // from, to; an object counts at each move
    BySpace freed{};
};

/// Follows the selected objects from birth to death. Read it through LifetimeTable.
class Lifetimes : public ViewAccumulator {
public:
    struct Row {
        Tally died_young;
        AgeHistogram age_at_death{};
        LifetimeHistogram lifetime{};
        Flow::BySpace born{};
        Tally outside_tlab;
        Tally promoted;  // in the accumulator, only the dead of these two
        Tally others;    // born old, or young and alive; not those of an unknown space
        AgeHistogram age_at_promotion{};

        Row& operator+=(const Row& other);
    };

    /// The first is only the flow, and the histograms of the freed bytes.
    enum class Depth : uint8_t { kHistograms, kShares };

    explicit Lifetimes(uint64_t from_ns, Depth depth = Depth::kShares) : from_ns_(from_ns), depth_(depth) {}

    void recalled(const events::Collection& collection) override;
    void carried(const TrackedObject& object) override;
    void born(std::span<const Birth> births) override;
    void collected(const CollectionOutcome& outcome) override;
    void freed_late(const TrackedObject& object) override { count_death(object); }

    Row row(size_t index) const;
    const Flow& flow() const { return flow_; }

private:
    void count_death(const TrackedObject& object);
    size_t age_bucket(const TrackedObject& object) const;

    uint64_t from_ns_;
    Depth depth_;
    // The members of Row.
    ByRow<Tally> died_young_, outside_tlab_, promoted_, others_;
    std::array<ByRow<double>, kAgeBounds.size()> age_at_death_, age_at_promotion_;
    std::array<ByRow<double>, kLifetimeBoundsNs.size()> lifetime_;
    std::array<ByRow<double>, kSpaces> born_;
    Flow flow_;
    std::vector<uint64_t> aging_starts_ns_;
};

/// A share is missing where it is unknown.
struct LifetimeSummary {
    std::optional<Share> in_tlab;
    // Of the bytes that a collection has examined.
    std::optional<Share> died_young;
    std::optional<Share> promoted;
    Estimate freed;
    Lifetimes::Row parts;
};

/// The lifetimes of a profile at one moment. The profile must keep them, and outlive this.
class LifetimeTable {
public:
    explicit LifetimeTable(const Profile& profile);

    LifetimeSummary of(size_t row) const;
    /// The `parts` of that alone.
    Lifetimes::Row parts_of(size_t row) const;
    LifetimeSummary total() const;

private:
    LifetimeSummary summarize(const Profile::Row& totals, const Lifetimes::Row& parts) const;

    const Profile& profile_;
    ByRow<Tally> alive_promoted_, alive_others_;
};

/// Of a report of View::kLifetimes.
inline const LifetimeTable& lifetimes_of(const Report& report) {
    return std::any_cast<const LifetimeTable&>(report.extra);
}

}  // namespace heapsnoop::analysis
