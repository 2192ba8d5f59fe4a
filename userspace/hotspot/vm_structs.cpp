#include "hotspot/vm_structs.h"

#include "hotspot/cached_memory.h"
#include "util/error.h"

namespace heapsnoop::hotspot {
namespace {

constexpr size_t kMaxEntries = 16384;  // real tables have under 1,000
constexpr size_t kMaxEntryNameBytes = 256;

/// One of the exported arrays. For the kind "Type" that is gHotSpotVMTypes, and gHotSpotVMTypeEntry* give its layout.
class ExportedTable {
public:
    ExportedTable(const CachedMemory& memory, const SymbolLookup& symbols, std::string_view kind)
        : memory_(memory), symbols_(symbols), prefix_(fmt::format("gHotSpotVM{}", kind)) {}

    uint64_t column(std::string_view name) const { return exported(fmt::format("Entry{}Offset", name)); }

    /// Calls `visit(entry, name)` up to the entry whose name is null.
    template <typename Visit>
    void for_each(std::string_view name_column, Visit visit) const {
        const uint64_t name_offset = column(name_column);
        const uint64_t stride = exported("EntryArrayStride");
        Address entry = exported("s");
        for (size_t count = 0; get<Address>(entry + name_offset) != 0; ++count, entry += stride) {
            if (count == kMaxEntries) fail();
            visit(entry, name(entry + name_offset));
        }
    }

    template <typename T>
    T get(Address address) const {
        return present(memory_.get<T>(address));
    }
    std::string name(Address pointer) const { return present(memory_.text_behind(pointer, kMaxEntryNameBytes)); }

private:
    uint64_t exported(std::string_view suffix) const {
        return get<uint64_t>(present(symbols_(prefix_ + std::string(suffix))));
    }

    template <typename T>
    T present(std::optional<T> value) const {
        if (!value) fail();
        return std::move(*value);
    }

    [[noreturn]] void fail() const {
        throw Error("the JVM's table {}s is missing or damaged; run the program on a standard HotSpot build", prefix_);
    }

    const CachedMemory& memory_;
    const SymbolLookup& symbols_;
    std::string prefix_;
};

std::optional<uint64_t> find(const auto& table, std::string_view name) {
    const auto found = table.find(name);
    if (found == table.end()) return std::nullopt;
    return found->second;
}

}  // namespace

VmStructs::VmStructs(const Memory& memory, const SymbolLookup& symbols) {
    const CachedMemory cached(memory);

    const ExportedTable fields(cached, symbols, "Struct");
    const uint64_t field_name = fields.column("FieldName");
    const uint64_t is_static = fields.column("IsStatic");
    const uint64_t field_offset = fields.column("Offset");
    const uint64_t field_address = fields.column("Address");
    fields.for_each("TypeName", [&](Address entry, const std::string& type) {
        const std::string name = type + "::" + fields.name(entry + field_name);
        if (fields.get<int32_t>(entry + is_static)) {
            addresses_.emplace(name, fields.get<Address>(entry + field_address));
        } else {
            offsets_.emplace(name, fields.get<uint64_t>(entry + field_offset));
        }
    });

    const auto copy = [&]<typename Value>(Table& into, std::string_view kind, std::string_view name_column,
                                          std::string_view value_column, Value) {
        const ExportedTable table(cached, symbols, kind);
        const uint64_t value = table.column(value_column);
        table.for_each(name_column, [&](Address entry, const std::string& name) {
            into.emplace(name, static_cast<uint64_t>(table.get<Value>(entry + value)));
        });
    };
    copy(sizes_, "Type", "TypeName", "Size", uint64_t{});
    copy(constants_, "IntConstant", "Name", "Value", int32_t{});
    copy(constants_, "LongConstant", "Name", "Value", int64_t{});
}

std::optional<uint64_t> VmStructs::offset(std::string_view field) const { return find(offsets_, field); }

std::optional<Address> VmStructs::address(std::string_view static_field) const {
    return find(addresses_, static_field);
}

std::optional<uint64_t> VmStructs::size(std::string_view type) const { return find(sizes_, type); }

std::optional<int64_t> VmStructs::constant(std::string_view name) const { return find(constants_, name); }

}  // namespace heapsnoop::hotspot
