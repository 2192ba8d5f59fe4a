#pragma once

#include <unordered_map>

#include "hotspot/code_layout.h"
#include "hotspot/source_map.h"

namespace heapsnoop::hotspot {

struct SourceMapLayout {
    uint32_t class_name, class_pool, pool_length, pool_entries;
    SymbolLayout symbol;
    Address vm_symbols;

    static SourceMapLayout read(vmstructs::Lookup& in);
};

/// Gives the frames of Kotlin classes their real lines.
///
/// HotSpot drops a class's SourceDebugExtension unless an agent has asked for it at the JVM's start. But since Kotlin
/// 1.8 the map is also the value of an annotation, and so stays in the constant pool, where this finds it.
class KotlinLines {
public:
    /// `memory` must outlive this.
    KotlinLines(const Memory& memory, const SourceMapLayout& layout) : memory_(memory), layout_(layout) {}

    /// `holder` counts only if it is the address of a class called `type`. Reads nothing for a file that is not
    /// Kotlin's. None if the line is to stay as it is.
    std::optional<SourceLine> find(Address holder, std::string_view type, std::string_view file, uint32_t line);

    /// For when classes may have been unloaded or redefined.
    void forget();

private:
    bool begins_with(Address symbol, std::string_view text) const;
    std::string text_of(Address symbol) const;
    Address attribute_name();
    std::string read_map(Address holder, std::string_view file);

    const Memory& memory_;
    SourceMapLayout layout_;
    std::optional<Address> attribute_name_;
    std::unordered_map<Address, std::pair<std::string, SourceMap>> classes_;  // with their names
    size_t classes_bytes_ = 0;
};

}  // namespace heapsnoop::hotspot
