#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "hotspot/memory.h"

namespace heapsnoop::hotspot {

/// Gives the address of a symbol that libjvm exports.
using SymbolLookup = std::function<std::optional<Address>(std::string_view)>;

/// HotSpot's description of its own data structures, copied from `gHotSpotVMStructs` and its sibling tables.
class VmStructs {
public:
    /// Throws if a table is missing, unreadable or endless.
    VmStructs(const Memory& memory, const SymbolLookup& symbols);

    /// Fields are named as "JavaThread::_anchor".
    std::optional<uint64_t> offset(std::string_view field) const;
    std::optional<Address> address(std::string_view static_field) const;
    std::optional<uint64_t> size(std::string_view type) const;
    std::optional<int64_t> constant(std::string_view name) const;

    /// The present value of a static field.
    template <typename T>
    std::optional<T> value(const Memory& memory, std::string_view static_field) const {
        const auto where = address(static_field);
        return where ? memory.get<T>(*where) : std::nullopt;
    }

private:
    using Table = std::map<std::string, uint64_t, std::less<>>;
    Table offsets_, addresses_, sizes_, constants_;
};

}  // namespace heapsnoop::hotspot
