#include "hotspot/perf_data.h"

#include "hotspot/cached_memory.h"

namespace heapsnoop::hotspot {
namespace {

constexpr uint32_t kMaxCounters = 65536;

// Version 2 of the hsperfdata format, unchanged since JDK 5.
struct Prologue {
    uint32_t magic;
    uint8_t byte_order, major_version, minor_version, accessible;
    uint32_t used, overflow;
    uint64_t modified;
    uint32_t entry_offset, entries;
};

struct Entry {
    uint32_t length, name_offset, vector_length;
    char type;
    uint8_t flags, units, variability;
    uint32_t data_offset;
};

}  // namespace

std::optional<Address> find_perf_counter(const Memory& memory, const VmStructs& structs, std::string_view name) {
    const CachedMemory cached(memory);
    const Address start = structs.value<Address>(cached, "PerfMemory::_start").value_or(0);
    const auto prologue = cached.get<Prologue>(start);
    if (!prologue || prologue->major_version != 2 || prologue->entries > kMaxCounters) return std::nullopt;

    Address address = start + prologue->entry_offset;
    for (uint32_t index = 0; index < prologue->entries; ++index) {
        const auto entry = cached.get<Entry>(address);
        if (!entry) break;
        if (entry->type == 'J' && cached.text(address + entry->name_offset, name.size() + 1) == name) {
            return address + entry->data_offset;
        }
        address += entry->length;
    }
    return std::nullopt;
}

}  // namespace heapsnoop::hotspot
