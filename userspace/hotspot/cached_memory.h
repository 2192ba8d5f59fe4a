#pragma once

#include <array>
#include <string>
#include <unordered_map>

#include "hotspot/memory.h"

namespace heapsnoop::hotspot {

/// Fetches each page once, for tables and names that do not change. Reads that need more than the limit in all fail.
class CachedMemory : public Memory {
public:
    explicit CachedMemory(const Memory& source, size_t limit_bytes = 16 << 20)
        : source_(source), max_pages_(limit_bytes / kPageBytes) {}

    bool read(Address address, std::span<std::byte> out) const override;

    /// The NUL-terminated text at `address`, cut at `max_bytes`. Empty if it cannot be read.
    std::string text(Address address, size_t max_bytes) const;

private:
    static constexpr size_t kPageBytes = 4096;

    /// From `address` to the end of its page; empty if that cannot be read.
    std::span<const std::byte> rest_of_page(Address address) const;

    const Memory& source_;
    size_t max_pages_;
    mutable std::unordered_map<Address, std::array<std::byte, kPageBytes>> pages_;
};

}  // namespace heapsnoop::hotspot
