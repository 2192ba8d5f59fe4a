#pragma once

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

namespace helper::hotspot {

/// Reads this process's memory through a pipe, so that a bad address is an error and not a fault. A seccomp filter may
/// kill for process_vm_readv, and /proc may be missing.
class SafeMemory {
public:
    SafeMemory() {
        if (pipe2(ends_, O_CLOEXEC | O_NONBLOCK) != 0) ends_[0] = ends_[1] = -1;
    }
    SafeMemory(const SafeMemory&) = delete;
    SafeMemory& operator=(const SafeMemory&) = delete;
    ~SafeMemory() {
        for (const int end : ends_) close(end);
    }

    bool is_open() const { return ends_[0] >= 0; }

    /// Up to a page. Reads keep their order, so one can check what an earlier one saw.
    bool read(uint64_t address, std::span<std::byte> out) const {
        return read_back(write(ends_[1], reinterpret_cast<const void*>(address), out.size()), out);
    }

    /// The same for many pieces, which fill `out`.
    bool gather(std::span<const iovec> pieces, std::span<std::byte> out) const {
        return out.empty() || read_back(writev(ends_[1], pieces.data(), static_cast<int>(pieces.size())), out);
    }

private:
    bool read_back(ssize_t written, std::span<std::byte> out) const {
        std::atomic_thread_fence(std::memory_order_acquire);
        return written > 0 && ::read(ends_[0], out.data(), written) == static_cast<ssize_t>(out.size());
    }

    int ends_[2];
};

/// Reads through a pipe, which it opens when it is first needed, until `is_proved` says that no read can fault.
struct GuardedMemory {
    const std::atomic<bool>& is_proved;
    std::optional<SafeMemory>& pipe;

    bool read(uint64_t address, std::span<std::byte> out) const {
        if (!is_proved.load(std::memory_order_relaxed)) return read_safely(address, out);
        memcpy(out.data(), reinterpret_cast<const void*>(address), out.size());
        std::atomic_thread_fence(std::memory_order_acquire);
        return true;
    }

    [[gnu::cold, gnu::noinline]] bool read_safely(uint64_t address, std::span<std::byte> out) const {
        return (pipe ? *pipe : pipe.emplace()).read(address, out);
    }
};

/// SafeMemory with fewer system calls, for tables and names that do not change.
class CachedMemory {
public:
    explicit CachedMemory(const SafeMemory& source) : source_(source) {}

    bool read(uint64_t address, std::span<std::byte> out) const {
        while (!out.empty()) {
            const uint64_t offset = address % kLineBytes, start = address - offset;
            Line& line = lines_[start / kLineBytes % lines_.size()];
            if (line.start != start) line.start = source_.read(start, line.bytes) ? start : kNone;
            if (line.start == kNone) return false;
            const size_t count = std::min(out.size(), kLineBytes - offset);
            memcpy(out.data(), &line.bytes[offset], count);
            out = out.subspan(count);
            address += count;
        }
        return true;
    }

private:
    static constexpr size_t kLineBytes = 1024;
    static constexpr uint64_t kNone = 1;
    struct Line {
        uint64_t start = kNone;
        std::array<std::byte, kLineBytes> bytes;
    };

    const SafeMemory& source_;
    mutable std::array<Line, 16> lines_;
};

}  // namespace helper::hotspot
