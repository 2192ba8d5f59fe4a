#include "analysis/collection_log.h"

namespace heapsnoop::analysis {

void CollectionLog::Sums::add(const Life& life) {
    if (life.row >= totals_.size()) {
        totals_.resize(life.row + 1);
        places_.resize(life.row + 1);
    }
    if (places_[life.row] == 0) {
        __builtin_prefetch(&totals_[life.row]);
        current_.emplace_back(life.row, Tally());
        places_[life.row] = current_.size();
    }
    current_[places_[life.row] - 1].second.add(life.weighted());
}

CollectionLog::Amount CollectionLog::Sums::end_collection() {
    Tally sum;
    for (const auto& [row, tally] : current_) {
        sum += tally;
        totals_[row] += tally;
        places_[row] = 0;
    }
    const auto kept = std::span(current_).first(std::min(kRowsPerCollection, current_.size()));
    std::ranges::partial_sort(current_, current_.begin() + std::ssize(kept), std::greater(),
                              [](const auto& entry) { return entry.second.bytes(); });
    Amount amount{sum.estimate()};
    amount.largest.reserve(kept.size());
    for (const auto& [row, tally] : kept) amount.largest.push_back({row, tally.estimate()});
    current_.clear();
    return amount;
}

void CollectionLog::collected(const Outcome& outcome) {
    if (outcome.collection.start_ns < from_ns_) return;
    for (const Life& life : outcome.dead) {
        if (life.row != Life::kNoRow) freed_.add(life);
    }
    Tally copied;
    for (const Moved& move : outcome.moved) {
        if (move.life.row == Life::kNoRow) continue;
        if (move.is_promotion()) promoted_.add(move.life);
        if (is_young(move.life.space) && move.life.space != events::Space::kEden) copied.add(move.life.weighted());
    }
    entries_.push_back({outcome.collection, freed_.end_collection(), promoted_.end_collection(), copied.estimate()});
}

}  // namespace heapsnoop::analysis
