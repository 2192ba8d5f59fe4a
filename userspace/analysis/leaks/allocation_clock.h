#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "analysis/tracked_object.h"

namespace heapsnoop::analysis {

/// How much the whole JVM had allocated at each moment. Unlike time, that stands still in a pause or an idle spell.
class AllocationClock {
public:
    explicit AllocationClock(uint64_t from_ns) : from_ns_(from_ns) {}

    void add(std::span<const Birth> births) {
        Progress now = now_;  // a member would be stored and loaded at each step
        for (const Birth& birth : births) {
            if (birth.object.born_ns < from_ns_) continue;
            now.time_ns = std::max(now.time_ns, birth.object.born_ns);
            now.bytes += static_cast<double>(birth.weight_bytes);
            // Ever longer steps keep this to a few thousand entries.
            if (steps_.empty() || now.time_ns > steps_.back().time_ns + (steps_.back().time_ns - from_ns_) / 256)
                steps_.push_back(now);
        }
        now_ = now;
    }

    double bytes() const { return now_.bytes; }

    double bytes_by(uint64_t time_ns) const {
        if (time_ns >= now_.time_ns) return now_.bytes;
        const auto next = std::ranges::upper_bound(steps_, time_ns, {}, &Progress::time_ns);
        if (next == steps_.begin()) return 0;
        const Progress &before = next[-1], &after = next == steps_.end() ? now_ : *next;
        return before.bytes + (after.bytes - before.bytes) * static_cast<double>(time_ns - before.time_ns) /
                                  static_cast<double>(after.time_ns - before.time_ns);
    }

private:
    struct Progress {
        uint64_t time_ns = 0;
        double bytes = 0;
    };

    uint64_t from_ns_;
    Progress now_;
    std::vector<Progress> steps_;
};

}  // namespace heapsnoop::analysis
