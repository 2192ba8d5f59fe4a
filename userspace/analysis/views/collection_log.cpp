#include "analysis/views/collection_log.h"

#include <array>
#include <utility>

#include "analysis/view.h"

namespace heapsnoop::analysis {
namespace {

void add_to_rows(std::span<const TrackedObject> objects, ByRow<Tally>& tallies) {
    constexpr size_t kAhead = 16;
    for (size_t index = 0; index < objects.size(); ++index) {
        if (index + kAhead < objects.size()) tallies.get(objects[index + kAhead].row).prefetch();
        if (objects[index].row != TrackedObject::kNoRow) tallies[objects[index].row].add(objects[index].weighted());
    }
}

/// A row's amount is what was freed, and its part what was promoted.
ViewRows collected_rows(const Profile& profile, const Survivors& /*survivors*/) {
    const auto& log = profile.kept<CollectionLog>();
    return sampled_rows(profile, [&](uint32_t row) { return RowTallies{row, &log.freed(row), &log.promoted(row)}; });
}

}  // namespace

std::vector<uint32_t> CollectionLog::largest_rows(std::span<const TrackedObject> objects) {
    for (const TrackedObject& object : objects) {
        if (object.row != TrackedObject::kNoRow)
            row_bytes_[object.row] += static_cast<double>(object.weighted().weight_bytes);
    }
    std::array<std::pair<double, uint32_t>, kRowsPerCollection> largest{};
    for (const TrackedObject& object : objects) {
        if (object.row == TrackedObject::kNoRow) continue;
        const double bytes = std::exchange(row_bytes_[object.row], 0);
        if (bytes <= largest.back().first) continue;
        size_t place = largest.size() - 1;
        for (; place > 0 && largest[place - 1].first < bytes; --place) largest[place] = largest[place - 1];
        largest[place] = {bytes, object.row};
    }
    std::vector<uint32_t> rows;
    for (const auto& [bytes, row] : largest) {
        if (bytes != 0) rows.push_back(row);
    }
    return rows;
}

CollectionLog::Amount CollectionLog::amount_of(std::span<const TrackedObject> objects) {
    Tally sum;
    for (const TrackedObject& object : objects) {
        if (object.row != TrackedObject::kNoRow) sum.add(object.weighted());
    }
    Amount amount{sum.estimate()};
    if (depth_ < Depth::kLargestRows) return amount;

    const std::vector<uint32_t> rows = largest_rows(objects);
    for (size_t rank = 0; rank < rows.size(); ++rank) ranks_[rows[rank]] = rank + 1;
    std::array<Tally, kRowsPerCollection> tallies;
    for (const TrackedObject& object : objects) {
        if (const uint8_t rank = ranks_.get(object.row)) tallies[rank - 1].add(object.weighted());
    }
    amount.largest.reserve(rows.size());
    for (const uint32_t row : rows)
        amount.largest.push_back({row, tallies[std::exchange(ranks_[row], 0) - 1].estimate()});
    return amount;
}

void CollectionLog::collected(const CollectionOutcome& outcome) {
    if (outcome.is_off_heap) return;
    if (outcome.collection.start_ns < from_ns_) return;
    std::vector<TrackedObject> promoted;
    Tally copied;
    for (const Moved& move : outcome.moved) {
        if (move.object.row == TrackedObject::kNoRow) continue;
        if (move.is_promotion()) promoted.push_back(move.object);
        if (is_young(move.object.space) && move.object.space != events::Space::kEden)
            copied.add(move.object.weighted());
    }
    add_to_rows(promoted, promoted_);
    if (depth_ >= Depth::kFreedRows) add_to_rows(outcome.dead, freed_);
    entries_.push_back({outcome.collection, amount_of(outcome.dead), amount_of(promoted), copied.estimate()});
}

constinit const View View::kGc{
    .word = "gc", .detail = kKeep<CollectionLog>, .rows = collected_rows, .order = View::Order::kByPart};

}  // namespace heapsnoop::analysis
