#pragma once

#include <algorithm>
#include <span>

#include "hotspot/memory.h"

namespace heapsnoop::hotspot {

/// A set of addresses.
class Ranges {
public:
    Ranges() = default;
    /// They may overlap, be empty or end before they start.
    explicit Ranges(std::vector<Range> ranges) {
        std::ranges::sort(ranges, {}, &Range::start);
        for (const Range& range : ranges) append(range);
    }

    /// It must not start before the last one.
    void append(Range range) {
        if (range.start >= range.end) return;
        if (ranges_.empty() || range.start > ranges_.back().end) return ranges_.push_back(range);
        ranges_.back().end = std::max(ranges_.back().end, range.end);
    }

    /// Rising, and not adjacent.
    const std::vector<Range>& list() const { return ranges_; }

    /// Those that reach into `range`, whole.
    std::span<const Range> touching(Range range) const {
        const auto first = std::ranges::upper_bound(ranges_, range.start, {}, &Range::end);
        return {first, std::ranges::lower_bound(first, ranges_.end(), range.end, {}, &Range::start)};
    }

    uint64_t bytes_in(Range range) const {
        uint64_t bytes = 0;
        for (const Range& part : touching(range))
            bytes += std::min(part.end, range.end) - std::max(part.start, range.start);
        return bytes;
    }

    uint64_t bytes() const { return bytes_in({0, UINT64_MAX}); }
    bool covers(Range range) const { return range.start < range.end && bytes_in(range) == range.bytes(); }
    bool contains(Address address) const {
        if (ranges_.empty() || address < ranges_.front().start || address >= ranges_.back().end) return false;
        return !touching({address, address + 1}).empty();
    }

private:
    std::vector<Range> ranges_;
};

}  // namespace heapsnoop::hotspot
