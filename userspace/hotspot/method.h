#pragma once

#include <string>
#include <vector>

#include "hotspot/code_layout.h"

namespace heapsnoop::hotspot {

/// The text of the Symbol whose address is at `pointer`, in modified UTF-8.
std::optional<std::string> read_symbol(const Memory& memory, const SymbolLayout& layout, Address pointer);

/// A copy of what heapsnoop needs from one of HotSpot's Methods.
struct Method {
    struct Line {
        uint32_t start_bci;
        uint32_t number;
    };

    Address holder = 0;
    std::string type, name, file;
    Address bytecodes = 0;
    uint32_t code_bytes = 0;  // 0 for a native method
    std::vector<Line> lines;

    static std::optional<Method> read(const Memory& memory, const CodeLayout& layout, Address address);

    /// 0 if unknown.
    uint32_t line_at(uint32_t bci) const;
};

}  // namespace heapsnoop::hotspot
