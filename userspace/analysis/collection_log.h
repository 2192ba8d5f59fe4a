#pragma once

#include <deque>
#include <vector>

#include "analysis/life.h"

namespace heapsnoop::analysis {

/// What each collection in the selection's range did to the objects that its patterns admit, whenever they were born.
class CollectionLog : public Follower {
public:
    static constexpr size_t kRowsPerCollection = 5;

    struct Part {
        uint32_t row = 0;  // of the profile
        Estimate estimate;
    };

    struct Amount {
        Estimate total;
        std::vector<Part> largest;  // by bytes, largest first
    };

    struct Entry {
        NumberedCollection collection;
        Amount freed;
        Amount promoted;
        Estimate copied;  // into a survivor space
    };

    explicit CollectionLog(uint64_t from_ns) : from_ns_(from_ns) {}

    void collected(const Outcome& outcome) override;

    const std::deque<Entry>& entries() const { return entries_; }
    /// Over all entries, by row of the profile.
    Tally freed(size_t row) const { return freed_.total(row); }
    Tally promoted(size_t row) const { return promoted_.total(row); }

private:
    /// Sums by row, for the current collection and for all.
    class Sums {
    public:
        void add(const Life& life);
        Amount end_collection();
        Tally total(size_t row) const { return row < totals_.size() ? totals_[row] : Tally(); }

    private:
        std::vector<Tally> totals_;
        std::vector<std::pair<uint32_t, Tally>> current_;
        std::vector<uint32_t> places_;  // by row: 1 more than its index in `current_`, or 0
    };

    uint64_t from_ns_;
    std::deque<Entry> entries_;
    Sums freed_;
    Sums promoted_;
};

}  // namespace heapsnoop::analysis
