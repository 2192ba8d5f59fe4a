#pragma once

#include <deque>
#include <vector>

#include "analysis/profile.h"
#include "analysis/rows/by_row.h"

namespace heapsnoop::analysis {

/// What each collection in the selection's range did to the objects that its patterns admit, whenever they were born.
class CollectionLog : public ViewAccumulator {
public:
    static constexpr size_t kRowsPerCollection = 5;

    /// How much is kept. Each adds to the one before.
    enum class Depth : uint8_t {
        kTotals,       // of each collection, and what each row had promoted
        kLargestRows,  // of each collection
        kFreedRows,    // what all collections freed of each row
    };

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

    explicit CollectionLog(uint64_t from_ns, Depth depth = Depth::kFreedRows) : from_ns_(from_ns), depth_(depth) {}

    void collected(const CollectionOutcome& outcome) override;

    const std::deque<Entry>& entries() const { return entries_; }
    /// Over all entries, by row of the profile.
    const Tally& freed(size_t row) const { return freed_.get(row); }
    const Tally& promoted(size_t row) const { return promoted_.get(row); }

private:
    Amount amount_of(std::span<const TrackedObject> objects);
    std::vector<uint32_t> largest_rows(std::span<const TrackedObject> objects);

    uint64_t from_ns_;
    Depth depth_;
    std::deque<Entry> entries_;
    ByRow<Tally> freed_;
    ByRow<Tally> promoted_;
    // Zero between calls.
    ByRow<double> row_bytes_;
    ByRow<uint8_t> ranks_;  // of the largest rows, from 1
};

}  // namespace heapsnoop::analysis
