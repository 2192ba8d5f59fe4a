#pragma once

#include <cstring>

#include "retention/copy/snapshot.h"

namespace heapsnoop::retention {

template <typename T>
T load(const std::byte* place) {
    T value;
    std::memcpy(&value, place, sizeof value);
    return value;
}

/// Turns references, as the JVM stores them, into the addresses that their objects have in a snapshot. Null gives 0.
/// Shenandoah keeps a new address in the old object, so HeapReader follows that.
class References {
public:
    /// Sorts the entries of ZGC's forwarding tables in the snapshot, which must outlive this.
    explicit References(Snapshot& snapshot);

    Address in_field(const std::byte* field) const {
        return compression_.is_on ? narrow(load<uint32_t>(field)) : in_handle(load<uint64_t>(field));
    }
    Address narrow(uint32_t value) const { return value != 0 && compression_.is_on ? compression_.widen(value) : 0; }
    Address in_handle(uint64_t value) const { return z_.kind == hotspot::ZKind::kNone ? value : coloured(value); }

    /// Generational ZGC keeps no colours in stacks. Where `colour` is 0 the address is taken as it is.
    Address on_stack(uint64_t value, uint64_t colour = 0) const;
    /// Where generational ZGC has moved the object at such an address, or 0.
    Address moved(Address address) const;

private:
    Address coloured(uint64_t value) const;
    Address generational(uint64_t value) const;
    const hotspot::ZForwarding* forwarding(int generation, uint64_t offset) const;
    Address forward(const hotspot::ZForwarding* table, uint64_t offset) const;
    std::span<uint64_t> entries(const hotspot::ZForwarding& table) const;

    hotspot::Compression compression_;
    const hotspot::ZState& z_;
    const MemoryCopy& outside_;
};

}  // namespace heapsnoop::retention
