#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <random>
#include <vector>

#include "analysis/stats/tally.h"
#include "util/salted_hash.h"

namespace heapsnoop::analysis {

/// Says in which ranges of slots an object counts: in those that begin by `first`, and whose last slot is at least
/// `since` and before `until`.
struct SlotSpan {
    static constexpr uint8_t kNever = UINT8_MAX;

    uint8_t first = 0;
    uint8_t since = 0;
    uint8_t until = kNever;
};

/// The objects of one row that count in the same ranges.
struct Cell {
    uint32_t row = 0;
    SlotSpan span;
    uint64_t samples = 0;
    double bytes = 0;
    double objects = 0;
};

/// A bounded number of cells. When it is full, a cell under a threshold stays with a chance in proportion to its bytes,
/// and then weighs the threshold. Newcomers face the same test, so all sums stay unbiased.
class CellTable {
public:
    static constexpr size_t kMostCells = 100'000;

    /// `span_of()` is called only for an object that is kept.
    void add(uint32_t row, const Weighted& object, const auto& span_of) {
        const auto bytes = static_cast<double>(object.weight_bytes);
        all_bytes_ += bytes;
        if (!is_kept(bytes)) return;
        const double kept_bytes = std::max(bytes, threshold_bytes_);
        merge({row, span_of(), 1, kept_bytes, kept_bytes / static_cast<double>(object.size_bytes)});
        if (cells_.size() >= most_cells_) thin();
    }

    /// For slots of twice the length.
    void halve_slots();
    /// What is added from now on is kept whole.
    void stop_thinning();

    const std::vector<Cell>& cells() const { return cells_; }
    bool is_thinned() const { return is_thinned_; }

private:
    bool is_kept(double bytes) {
        return bytes >= threshold_bytes_ || static_cast<double>(random_() >> 11) * 0x1p-53 * threshold_bytes_ < bytes;
    }
    void merge(const Cell& cell);
    void thin();
    std::vector<Cell> take_cells();

    std::vector<Cell> cells_;
    boost::unordered_flat_map<uint64_t, uint32_t, SaltedHash> indexes_;
    size_t most_cells_ = kMostCells;
    double all_bytes_ = 0;
    double threshold_bytes_ = 0;
    bool is_thinned_ = false;
    /// Knuth's MMIX. Its seed is fixed, so that a recording always gives the same page.
    std::linear_congruential_engine<uint64_t, 6364136223846793005U, 1442695040888963407U, 0> random_;  // NOLINT(*msc*)
};

}  // namespace heapsnoop::analysis
