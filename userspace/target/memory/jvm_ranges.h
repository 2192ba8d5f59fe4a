#pragma once

#include "hotspot/footprint/reservations.h"
#include "target/jvm.h"
#include "target/memory/address_map.h"
#include "vmstructs/threads.h"

namespace heapsnoop::target {

/// Knows the addresses of a JVM's own parts. What it could not confirm, it leaves unclaimed.
class JvmRanges {
public:
    /// Searches the JVM's structures, which takes some milliseconds. `jvm` must outlive this.
    JvmRanges(const Jvm& jvm, const std::vector<Mapping>& mappings);

    /// The heap, metaspace, code, stacks and the collector's tables.
    void claim_in(AddressMap& map, const std::vector<Mapping>& mappings);

    /// A small block that the JVM got from malloc, and a page that it wrote at its start. 0 is unknown.
    hotspot::Address malloc_block() const { return code_.heap_list; }
    hotspot::Address written_page() const { return code_.ranges.empty() ? 0 : code_.ranges.front().start; }

private:
    struct Heap {
        hotspot::Address object, variable;
        hotspot::Range reserved;
    };
    struct Code {
        hotspot::Address heap_list;
        std::vector<hotspot::Range> ranges;
    };
    struct Stacks {
        vmstructs::ThreadList list;
        uint32_t base, bytes;
    };

    bool has_z() const;
    hotspot::Ranges heap_in(const std::vector<Mapping>& mappings) const;
    std::vector<hotspot::Range> z_tables() const;
    void refresh_metaspace();
    hotspot::Ranges stacks_in(const std::vector<Mapping>& mappings) const;

    const Jvm& jvm_;
    Heap heap_;
    Code code_;
    vmstructs::Confirmed<Stacks> stacks_;
    std::vector<hotspot::MetaspaceList> metaspace_lists_;
    hotspot::Ranges metaspace_, tables_;
};

}  // namespace heapsnoop::target
