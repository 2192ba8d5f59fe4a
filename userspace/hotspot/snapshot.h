#pragma once

#include <cstring>
#include <vector>

#include "hotspot/memory.h"

namespace heapsnoop::hotspot {

/// One of the JVM's structures, copied in a single read and then examined. If the read fails it is empty.
class Snapshot {
public:
    Snapshot(const Memory& memory, Address address, size_t size_bytes) : bytes_(size_bytes) {
        if (!memory.read(address, std::as_writable_bytes(std::span(bytes_)))) bytes_.clear();
    }

    bool empty() const { return bytes_.empty(); }
    std::span<const uint8_t> bytes() const { return bytes_; }

    /// 0 outside the copy.
    template <typename T>
    T at(size_t offset) const {
        T value{};
        if (offset < bytes_.size() && sizeof value <= bytes_.size() - offset)
            std::memcpy(&value, &bytes_[offset], sizeof value);
        return value;
    }

private:
    std::vector<uint8_t> bytes_;
};

}  // namespace heapsnoop::hotspot
