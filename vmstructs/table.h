#pragma once

#include <array>

#include "vmstructs/entries.h"
#include "vmstructs/reader.h"

namespace vmstructs {

/// Why something cannot be relied on. Later ones say more than earlier ones.
enum class Fault : uint8_t { kNone, kMissing, kOtherKind, kOtherType, kMisplaced, kFailedCheck };

/// What one JVM says of each of kEntries. An entry is sound only if it has the listed type, is static or not as listed,
/// lies inside its class, and shares its place with no other.
class Table {
public:
    struct Found {
        const Entry* entry = nullptr;
        Fault fault = Fault::kMissing;
        uint64_t value = 0;  // an offset, an address, a size or a constant
    };

    /// Reads `gHotSpotVMStructs` and its siblings. `address_of(const char*)` gives a symbol's address, or 0. Returns
    /// false, and knows nothing, if a table is missing, unreadable or endless.
    template <typename AddressOf>
    bool read(const Reader& memory, AddressOf address_of) {
        std::array<uint64_t, kSymbols.size()> values{};
        for (size_t i = 0; i < values.size(); i++) {
            const std::optional<uint64_t> value = memory.get<uint64_t>(address_of(kSymbols[i]));
            if (!value) return false;
            values[i] = *value;
        }
        if (read_tables(memory, values)) return true;
        found_ = {};
        return false;
    }

    /// The first of the id's entries that is sound, or else the one whose fault says most.
    Found find(Id id) const;
    bool has(Id id) const { return find(id).fault == Fault::kNone; }

private:
    static constexpr std::array kSymbols{
        "gHotSpotVMStructs",
        "gHotSpotVMStructEntryArrayStride",
        "gHotSpotVMStructEntryTypeNameOffset",
        "gHotSpotVMStructEntryFieldNameOffset",
        "gHotSpotVMStructEntryTypeStringOffset",
        "gHotSpotVMStructEntryIsStaticOffset",
        "gHotSpotVMStructEntryOffsetOffset",
        "gHotSpotVMStructEntryAddressOffset",
        "gHotSpotVMTypes",
        "gHotSpotVMTypeEntryArrayStride",
        "gHotSpotVMTypeEntryTypeNameOffset",
        "gHotSpotVMTypeEntrySizeOffset",
        "gHotSpotVMIntConstants",
        "gHotSpotVMIntConstantEntryArrayStride",
        "gHotSpotVMIntConstantEntryNameOffset",
        "gHotSpotVMIntConstantEntryValueOffset",
    };

    bool read_tables(const Reader& memory, const std::array<uint64_t, kSymbols.size()>& symbols);

    std::array<Found, std::size(kEntries)> found_{};
};

}  // namespace vmstructs
