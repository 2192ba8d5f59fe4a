#include "analysis/views/collection_log.h"

#include <array>
#include <utility>

namespace heapsnoop::analysis {
namespace {

void add_to_rows(std::span<const TrackedObject> lives, ByRow<Tally>& tallies) {
    constexpr size_t kAhead = 16;
    for (size_t index = 0; index < lives.size(); ++index) {
        if (index + kAhead < lives.size()) tallies.get(lives[index + kAhead].row).prefetch();
        if (lives[index].row != TrackedObject::kNoRow) tallies[lives[index].row].add(lives[index].weighted());
    }
}

}  // namespace

std::vector<uint32_t> CollectionLog::largest_rows(std::span<const TrackedObject> lives) {
    for (const TrackedObject& life : lives) {
        if (life.row != TrackedObject::kNoRow)
            row_bytes_[life.row] += static_cast<double>(life.weighted().weight_bytes);
    }
    std::array<std::pair<double, uint32_t>, kRowsPerCollection> largest{};
    for (const TrackedObject& life : lives) {
        if (life.row == TrackedObject::kNoRow) continue;
        const double bytes = std::exchange(row_bytes_[life.row], 0);
        if (bytes <= largest.back().first) continue;
        size_t place = largest.size() - 1;
        for (; place > 0 && largest[place - 1].first < bytes; --place) largest[place] = largest[place - 1];
        largest[place] = {bytes, life.row};
    }
    std::vector<uint32_t> rows;
    for (const auto& [bytes, row] : largest) {
        if (bytes != 0) rows.push_back(row);
    }
    return rows;
}

CollectionLog::Amount CollectionLog::amount_of(std::span<const TrackedObject> lives) {
    Tally sum;
    for (const TrackedObject& life : lives) {
        if (life.row != TrackedObject::kNoRow) sum.add(life.weighted());
    }
    Amount amount{sum.estimate()};
    if (depth_ < CollectionDepth::kLargestRows) return amount;

    const std::vector<uint32_t> rows = largest_rows(lives);
    amount.largest.reserve(rows.size());
    for (const uint32_t row : rows) {
        Tally tally;
        for (const TrackedObject& life : lives) {
            if (life.row == row) tally.add(life.weighted());
        }
        amount.largest.push_back({row, tally.estimate()});
    }
    return amount;
}

void CollectionLog::collected(const Outcome& outcome) {
    if (outcome.collection.start_ns < from_ns_) return;
    std::vector<TrackedObject> promoted;
    Tally copied;
    for (const Moved& move : outcome.moved) {
        if (move.life.row == TrackedObject::kNoRow) continue;
        if (move.is_promotion()) promoted.push_back(move.life);
        if (is_young(move.life.space) && move.life.space != events::Space::kEden) copied.add(move.life.weighted());
    }
    add_to_rows(promoted, promoted_);
    if (depth_ >= CollectionDepth::kFreedRows) add_to_rows(outcome.dead, freed_);
    entries_.push_back({outcome.collection, amount_of(outcome.dead), amount_of(promoted), copied.estimate()});
}

}  // namespace heapsnoop::analysis
