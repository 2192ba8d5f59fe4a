#pragma once

#include <deque>
#include <vector>

#include "analysis/profile.h"

namespace heapsnoop::analysis {

/// How the rows of a profile that is still being fed have changed of late.
class Rates {
public:
    struct Row {
        RowKey key;
        Estimate live;  // confirmed and unchecked
        double unchecked_bytes = 0;
        double growth_bytes_per_s = 0;  // of `live`, from one collection to another
        double allocated_bytes_per_s = 0;
    };

    /// Rates look back about this far. Growth looks back at least to the collection before the last.
    explicit Rates(uint64_t window_ns) : window_ns_(window_ns) {}

    /// Takes a reading, about once a second, and returns a Row for each of the profile's, in their order.
    std::vector<Row> update(const Profile& profile);

private:
    struct Reading {
        uint64_t time_ns;
        std::vector<double> bytes;  // by row
    };

    void remember(std::deque<Reading>& readings, Reading reading) const;
    static double rate(const std::deque<Reading>& readings, size_t row);

    uint64_t window_ns_;
    std::deque<Reading> allocated_;
    std::deque<Reading> live_;
};

}  // namespace heapsnoop::analysis
