#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "analysis/stats/growth.h"

namespace heapsnoop::analysis {

/// How each row's largest array has grown. One that is copied for every addition, as in a CopyOnWriteArrayList, leaves
/// one young survivor and no long-lived dead, however much it leaks.
class ArraySizes {
public:
    void add(std::span<const Birth> births);

    /// If it is the latest of arrays whose size has risen steadily from `from_ns` on.
    std::optional<Growth> growth_of(const TrackedObject& array, uint64_t from_ns, uint64_t to_ns) const;

private:
    struct Record {
        uint64_t time_ns;
        uint64_t size_bytes;
    };

    boost::unordered_flat_map<uint32_t, std::vector<Record>> records_;  // by row; each is a 256th over the last
};

}  // namespace heapsnoop::analysis
