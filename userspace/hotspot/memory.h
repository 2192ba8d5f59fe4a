#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace heapsnoop::hotspot {

using Address = uint64_t;

/// The address space of a JVM. What it holds is untrusted, and may change between any two reads.
class Memory {
public:
    virtual ~Memory() = default;

    /// Fills all of `out`, or returns false.
    virtual bool read(Address address, std::span<std::byte> out) const = 0;

    template <typename T>
    std::optional<T> get(Address address) const {
        T value;
        if (!read(address, std::as_writable_bytes(std::span(&value, 1)))) return std::nullopt;
        return value;
    }
};

}  // namespace heapsnoop::hotspot
