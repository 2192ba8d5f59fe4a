#include "hotspot/array_fill.h"

#include <algorithm>
#include <array>

namespace heapsnoop::hotspot {
namespace {

/// The length follows a header of 8, 12 or 16 bytes.
bool is_array(const Memory& memory, Range object) {
    constexpr uint64_t kMostOtherBytes = 24 + 256;  // the header, and the largest alignment
    const auto lengths = memory.at<std::array<uint32_t, 3>>(object.start + 8);
    return std::ranges::any_of(lengths, [&](uint64_t length) {
        return std::ranges::any_of(std::array{1, 2, 4, 8}, [&](uint64_t element_bytes) {
            return length != 0 && object.bytes() - length * element_bytes < kMostOtherBytes;
        });
    });
}

}  // namespace

std::optional<uint64_t> filled_bytes_of_array(const Memory& memory, Range object) {
    using Probe = std::array<uint64_t, 64>;
    constexpr uint64_t kProbes = 256;
    const uint64_t stride_bytes = object.bytes() / kProbes;
    if (stride_bytes < 2 * sizeof(Probe) || !is_array(memory, object)) return {};
    uint64_t filled_bytes = stride_bytes * kProbes;
    for (; filled_bytes != 0; filled_bytes -= stride_bytes) {
        const auto probe = memory.get<Probe>(object.start + filled_bytes - sizeof(Probe));
        if (!probe) return {};
        if (*probe != Probe{}) break;
    }
    const bool has_start =
        filled_bytes == 0 || memory.at<Probe>(object.start + stride_bytes - sizeof(Probe)) != Probe{};
    return has_start && is_array(memory, object) ? std::optional(filled_bytes) : std::nullopt;
}

}  // namespace heapsnoop::hotspot
