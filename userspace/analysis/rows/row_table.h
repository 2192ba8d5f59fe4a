#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "analysis/profile.h"
#include "util/salted_hash.h"

namespace heapsnoop::analysis {

/// The rows of one grouping, in the order in which they were first needed.
class RowTable {
public:
    explicit RowTable(Grouping grouping) : grouper(std::move(grouping)) {}

    /// Adds the row if it is new.
    uint32_t index_of(RowKey key) {
        const auto [entry, is_new] = indexes_.try_emplace(uint64_t{key.place} << 32 | key.type, rows.size());
        if (is_new) rows.push_back({key});
        return entry->second;
    }

    /// Speeds up `index_of` for these samples, at 8 bytes for each stack or thread. A stack nearly always allocates
    /// the class that it did last time, so its last row is kept.
    void expect(std::span<const events::Sample> samples, const Names& names) {
        if (grouper.grouping().by == By::kClass) return;
        last_rows_.resize(is_by_thread() ? names.threads.size() : names.stacks.size());
        for (const events::Sample& sample : samples) __builtin_prefetch(&last_rows_[origin_of(sample)]);
    }

    uint32_t index_of(const events::Sample& sample) {
        if (origin_of(sample) >= last_rows_.size()) return index_of(grouper.key_of(sample));
        LastRow& last = last_rows_[origin_of(sample)];
        const events::TextId type = is_by_thread() ? 0 : sample.type;
        if (last.type != type || last.row == TrackedObject::kNoRow) last = {type, index_of(grouper.key_of(sample))};
        return last.row;
    }

    Grouper grouper;
    std::vector<Profile::Row> rows;

private:
    struct LastRow {
        events::TextId type = 0;
        uint32_t row = TrackedObject::kNoRow;
    };

    bool is_by_thread() const { return grouper.grouping().by == By::kThread; }
    uint32_t origin_of(const events::Sample& sample) const { return is_by_thread() ? sample.thread : sample.stack; }

    boost::unordered_flat_map<uint64_t, uint32_t, SaltedHash> indexes_;
    std::vector<LastRow> last_rows_;  // by origin
};

}  // namespace heapsnoop::analysis
