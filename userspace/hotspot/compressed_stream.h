#pragma once

#include <cstdint>
#include <span>

namespace heapsnoop::hotspot {

/// Reads the variable-length integers of HotSpot's line tables and scope data. Past its end it gives zeros.
class CompressedStream {
public:
    CompressedStream(std::span<const uint8_t> bytes, int major_version)
        : bytes_(bytes), excluded_(major_version >= 20 ? 1 : 0) {}

    uint8_t byte() {
        overran_ |= next_ == bytes_.size();
        return overran_ ? 0 : bytes_[next_++];
    }

    /// Up to five bytes, each worth 64 times the one before. JDK 20 took the zero byte out of use (JDK-8292758).
    uint32_t number() {
        constexpr uint8_t kFirstContinuing = 192;
        uint32_t sum = 0;
        for (int shift = 0; shift <= 24; shift += 6) {
            const uint8_t next = byte();
            sum += static_cast<uint32_t>(next - excluded_) << shift;
            if (next < kFirstContinuing) break;
        }
        return sum;
    }

    /// In two's complement.
    uint32_t signed_number() {
        const uint32_t folded = number();
        return folded >> 1 ^ (0 - (folded & 1));
    }

    bool overran() const { return overran_; }

private:
    std::span<const uint8_t> bytes_;
    uint8_t excluded_;
    size_t next_ = 0;
    bool overran_ = false;
};

}  // namespace heapsnoop::hotspot
