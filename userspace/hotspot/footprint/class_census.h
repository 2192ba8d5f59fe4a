#pragma once

#include "hotspot/heap/object_layout.h"

namespace heapsnoop::hotspot {

/// What a JVM's list of class loaders says, read while the JVM runs.
class ClassCensus {
public:
    ClassCensus(const ClassLayout& classes, const ObjectLayout& objects, events::Collector collector)
        : classes_(classes), objects_(objects), collector_(collector) {}

    /// Walks the list. Returns false, and keeps what it had, if that changed meanwhile.
    bool refresh(const Memory& memory);

    /// Without those that the JDK makes for a hidden class or for reflection. 0 until a walk has succeeded.
    uint32_t loaders() const { return loaders_; }

    /// What java.nio.Bits has reserved. Under a concurrent collector it may be as old as the last cycle.
    std::optional<uint64_t> direct_buffer_bytes(const Memory& memory) const;

private:
    bool is_for_reflection(const Memory& memory, Address first_class) const;
    void find_bits(const Memory& memory, Address first_class);
    Address object_at(const Memory& memory, Address slot, bool is_narrow) const;

    ClassLayout classes_;
    ObjectLayout objects_;
    events::Collector collector_;
    uint32_t loaders_ = 0;
    Address newest_boot_class_ = 0;  // that has been looked at
    Address bits_ = 0, atomic_long_ = 0;
    uint32_t counter_offset_ = 0, value_offset_ = 0;
};

}  // namespace heapsnoop::hotspot
