#include "analysis/ranges/cell_table.h"

#include <utility>

namespace heapsnoop::analysis {

void CellTable::merge(const Cell& cell) {
    const auto [first, since, until] = cell.span;
    const uint64_t key = uint64_t{cell.row} << 24 | uint64_t{first} << 16 | uint64_t{since} << 8 | until;
    const auto [entry, is_new] = indexes_.try_emplace(key, cells_.size());
    if (is_new) return cells_.push_back(cell);
    Cell& sum = cells_[entry->second];
    sum.samples += cell.samples;
    sum.bytes += cell.bytes;
    sum.objects += cell.objects;
}

std::vector<Cell> CellTable::take_cells() {
    indexes_.clear();
    return std::exchange(cells_, {});
}

/// The threshold leaves about half of the room free, or more.
void CellTable::thin() {
    is_thinned_ = true;
    threshold_bytes_ = std::max(2 * threshold_bytes_, 2 * all_bytes_ / static_cast<double>(kMostCells));
    for (Cell& cell : take_cells()) {
        if (!is_kept(cell.bytes)) continue;
        cell.objects *= std::max(1.0, threshold_bytes_ / cell.bytes);
        cell.bytes = std::max(cell.bytes, threshold_bytes_);
        merge(cell);
    }
}

void CellTable::halve_slots() {
    for (Cell& cell : take_cells()) {
        cell.span.first /= 2;
        cell.span.since /= 2;
        if (cell.span.until != SlotSpan::kNever) cell.span.until /= 2;
        merge(cell);
    }
}

void CellTable::stop_thinning() {
    most_cells_ = SIZE_MAX;
    threshold_bytes_ = 0;
}

}  // namespace heapsnoop::analysis
