#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "jvmti-map/search/channel.h"

namespace helper::search {

/// Holds one pause to its limits. Most of the memory is HotSpot's own, so it is measured: while the application stands
/// still, what the process gains in anonymous memory is the search's.
class Pause {
public:
    /// `held_bytes` is what the search holds already.
    Pause(const Command& command, uint64_t held_bytes, const Channel& channel)
        : channel_(channel),
          limit_ns_(command.limit_ns),
          tail_ns_(command.tail_ns),
          limit_bytes_(command.limit_bytes),
          held_bytes_(held_bytes) {}
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() {
        if (statm_ >= 0) close(statm_);
    }

    /// Whether the callback should `check`. True for the first one.
    bool due() { return calls_++ % kCallsPerCheck == 0; }

    /// Stops the pause unless there is time left, and room for `coming_bytes` more.
    void check(uint64_t coming_bytes) {
        checked_ns_ = now_ns();
        const uint64_t resident_bytes = anonymous_bytes();
        if (first_bytes_ == 0) first_bytes_ = resident_bytes;
        grown_bytes_ = std::max(grown_bytes_, resident_bytes - std::min(resident_bytes, first_bytes_));
        if (held_bytes_ + grown_bytes_ + coming_bytes + kMarginBytes > limit_bytes_) stop(Status::kOutOfMemory);
        if (checked_ns_ - start_ns_ + tail_delay_ns() > limit_ns_) stop(Status::kOutOfTime);
        if (resident_bytes == 0 || channel_.abandoned()) stop(Status::kRefused);
    }

    void stop(Status status) {
        if (!stopped()) status_ = status;
    }
    bool stopped() const { return status_ != Status::kOk; }
    uint64_t grown_bytes() const { return grown_bytes_; }

    Outcome finish(jvmtiError error) {
        const uint64_t end_ns = now_ns();
        if (error != JVMTI_ERROR_NONE) stop(Status::kRefused);
        return {.status = status_,
                .pause_ns = end_ns - start_ns_,
                .tail_ns = end_ns - checked_ns_,
                .added_bytes = held_bytes_ + grown_bytes_};
    }

private:
    static constexpr uint64_t kCallsPerCheck = 4096;
    static constexpr uint64_t kMarginBytes = 3 << 20;  // what can come between two checks

    /// What the tail will take beyond the time set aside, if this thread goes on getting as little of a CPU.
    uint64_t tail_delay_ns() {
        constexpr uint64_t kLeastCpuNs = 50'000'000;
        timespec time{};
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        const uint64_t cpu_ns = time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
        if (first_cpu_ns_ == 0) first_cpu_ns_ = cpu_ns;
        if (cpu_ns - first_cpu_ns_ < kLeastCpuNs) return 0;
        const double slowdown = static_cast<double>(checked_ns_ - start_ns_) / (cpu_ns - first_cpu_ns_);
        return static_cast<uint64_t>(std::max(0.0, slowdown / 2 - 1) * tail_ns_);
    }

    /// Not all resident memory: ZGC maps its heap several times, and a page counts once for each mapping.
    uint64_t anonymous_bytes() const {
        char text[128] = {};
        if (pread(statm_, text, sizeof text - 1, 0) <= 0) return 0;
        char* next = text;
        strtoull(next, &next, 10);
        const uint64_t resident_pages = strtoull(next, &next, 10);
        return (resident_pages - strtoull(next, &next, 10)) * getpagesize();
    }

    const Channel& channel_;
    uint64_t limit_ns_, tail_ns_, limit_bytes_, held_bytes_;
    int statm_ = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    uint64_t start_ns_ = now_ns(), checked_ns_ = start_ns_;
    uint64_t calls_ = 0, first_cpu_ns_ = 0, first_bytes_ = 0, grown_bytes_ = 0;
    Status status_ = Status::kOk;
};

}  // namespace helper::search
