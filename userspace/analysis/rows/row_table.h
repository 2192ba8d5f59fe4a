#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "analysis/profile.h"
#include "analysis/rows/pool_numbers.h"
#include "util/large_vector.h"
#include "util/salted_hash.h"

namespace heapsnoop::analysis {

/// The rows of one grouping, in the order in which they were first needed.
class RowTable {
public:
    explicit RowTable(Grouping grouping) : grouper(std::move(grouping)) {}

    /// Adds the row if it is new.
    uint32_t index_of(RowKey key, uint32_t pool = 0) {
        if (pool >= indexes_.size()) indexes_.resize(pool + 1);
        const auto [entry, is_new] = indexes_[pool].try_emplace(uint64_t{key.place} << 32 | key.type, rows.size());
        if (!is_new) return entry->second;
        make_large_room(rows, rows.size() + 1);
        rows.push_back({.key = key, .pool = pool});
        return entry->second;
    }

    /// Speeds up `index_of` for these samples, at 8 bytes for each stack or thread. A stack nearly always allocates
    /// the class that it did last time, so its last row is kept.
    void expect(std::span<const events::Sample> samples, const Names& names) {
        const By::Place place = grouper.grouping().by.place;
        if (place == By::Place::kNone || place == By::Place::kPool) return;
        const size_t origins = is_by_thread() ? names.threads.size() : names.stacks.size();
        make_large_room(last_rows_, origins);
        last_rows_.resize(origins);
        for (const events::Sample& sample : samples) __builtin_prefetch(&last_rows_[origin_of(sample)]);
    }

    /// Frees what `expect` has taken.
    void drop_cache() { last_rows_ = std::vector<LastRow>(); }

    uint32_t index_of(const events::Sample& sample, const Names& names) {
        const uint32_t pool = grouper.grouping().splits_pools ? pools.of(grouper.pool_place_of(sample), names) : 0;
        if (origin_of(sample) >= last_rows_.size() || sample.type >> kTypeBits != 0)
            return look_up(sample, pool, names);
        LastRow& last = last_rows_[origin_of(sample)];
        const uint32_t kind = pool << kTypeBits | (grouper.grouping().by.has_class ? sample.type : 0);
        if (last.kind != kind || last.row == TrackedObject::kNoRow) last = {kind, look_up(sample, pool, names)};
        return last.row;
    }

    Grouper grouper;
    std::vector<Profile::Row> rows;
    PoolNumbers pools;

private:
    static constexpr uint32_t kTypeBits = 32 - PoolNumbers::kBits;

    struct LastRow {
        uint32_t kind = 0;  // its pool and class
        uint32_t row = TrackedObject::kNoRow;
    };

    uint32_t look_up(const events::Sample& sample, uint32_t pool, const Names& names) {
        RowKey key = grouper.key_of(sample);
        if (grouper.grouping().by.label != nullptr) key.place = first_with_label_of(key.place, names);
        const uint32_t index = index_of(key, pool);
        if (rows[index].first_stack == 0) rows[index].first_stack = sample.stack;
        return index;
    }

    [[gnu::noinline]] uint32_t first_with_label_of(uint32_t place, const Names& names) {
        const auto [first, is_new] = first_places_.try_emplace(place);
        if (is_new)
            first->second =
                places_by_label_.try_emplace(grouper.grouping().by.label(place, names), place).first->second;
        return first->second;
    }

    bool is_by_thread() const { return grouper.grouping().by.place == By::Place::kThread; }
    uint32_t origin_of(const events::Sample& sample) const { return is_by_thread() ? sample.thread : sample.stack; }

    std::vector<boost::unordered_flat_map<uint64_t, uint32_t, SaltedHash>> indexes_;  // by pool
    std::vector<LastRow> last_rows_;                                                  // by origin
    std::map<std::string, uint32_t> places_by_label_;
    boost::unordered_flat_map<uint64_t, uint32_t, SaltedHash> first_places_;  // by place
};

}  // namespace heapsnoop::analysis
