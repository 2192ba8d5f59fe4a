#pragma once

#include <cstdint>

namespace heapsnoop::capture {

/// From the JVM's clock to a recording's, which starts at 0 and counts whole microseconds.
class RecordingClock {
public:
    /// A session that joins another begins after the origin.
    void start_at(uint64_t origin_ns, uint64_t begin_ns) {
        origin_ns_ = origin_ns;
        begin_ns_ = begin_ns;
    }
    bool has_begun_by(uint64_t jvm_ns) const { return jvm_ns >= begin_ns_; }

    /// A time before the origin is 0.
    uint64_t at(uint64_t jvm_ns) const { return jvm_ns >= origin_ns_ ? rounded(jvm_ns - origin_ns_) : 0; }
    static uint64_t rounded(uint64_t ns) { return ns / 1000 * 1000; }

private:
    uint64_t origin_ns_ = UINT64_MAX, begin_ns_ = UINT64_MAX;
};

}  // namespace heapsnoop::capture
