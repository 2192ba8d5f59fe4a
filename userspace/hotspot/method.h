#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "hotspot/code_layout.h"

namespace heapsnoop::hotspot {

/// The text of the Symbol whose address is at `pointer`, in modified UTF-8.
std::optional<std::string> read_symbol(const Memory& memory, const SymbolLayout& layout, Address pointer);

struct DeclaringClass {
    Address holder = 0;
    std::string type, file;
};

/// By the address of the constant pool. It holds only until classes are unloaded or redefined.
using ClassesByPool = std::unordered_map<Address, DeclaringClass>;

/// A copy of what heapsnoop needs from one of HotSpot's Methods.
struct Method : DeclaringClass {
    struct Line {
        uint32_t start_bci;
        uint32_t number;
    };

    std::string name;
    Address bytecodes = 0;
    uint32_t code_bytes = 0;  // 0 for a native method
    std::vector<Line> lines;

    /// Its class comes from `classes`, or is added there.
    static std::optional<Method> read(const Memory& memory, const CodeLayout& layout, Address address,
                                      ClassesByPool& classes);

    /// 0 if unknown.
    uint32_t line_at(uint32_t bci) const;
};

}  // namespace heapsnoop::hotspot
