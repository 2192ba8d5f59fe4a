#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "hotspot/memory.h"

namespace heapsnoop::hotspot {

/// Gives the address of a symbol that libjvm exports.
using SymbolLookup = std::function<std::optional<Address>(std::string_view)>;

/// HotSpot's description of its own data structures, copied from `gHotSpotVMStructs` and its sibling tables.
class VmStructs {
public:
    VmStructs(const Memory& memory, const SymbolLookup& symbols);

    /// Fields are named as "JavaThread::_anchor".
    std::optional<uint64_t> offset(std::string_view field) const;
    std::optional<Address> address(std::string_view static_field) const;
    std::optional<uint64_t> size(std::string_view type) const;
    std::optional<int64_t> constant(std::string_view name) const;
};

}  // namespace heapsnoop::hotspot
