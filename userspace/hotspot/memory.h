#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace heapsnoop::hotspot {

using Address = uint64_t;

struct Range {
    Address start = 0, end = 0;

    uint64_t bytes() const { return end - start; }
    bool contains(Address address) const { return address >= start && address < end; }
};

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

    /// 0 if it cannot be read.
    template <typename T = Address>
    T at(Address address) const {
        return get<T>(address).value_or(T{});
    }

    /// Empty if it cannot be read. The caller bounds `count`.
    template <typename T>
    std::vector<T> array(Address address, size_t count) const {
        std::vector<T> items(count);
        if (!read(address, std::as_writable_bytes(std::span(items)))) items.clear();
        return items;
    }
};

}  // namespace heapsnoop::hotspot
