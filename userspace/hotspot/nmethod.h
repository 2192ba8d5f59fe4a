// HotSpot's compiled methods.
#pragma once

#include <vector>

#include "hotspot/code_layout.h"

namespace heapsnoop::hotspot {

struct Scope {
    Address method;
    uint32_t bci;
};

/// The methods that are running at a return address, innermost first: all but the last are inlined. Empty if the
/// nmethod at `blob` is no longer the one with this id.
std::vector<Scope> read_scopes(const Memory& memory, const CodeLayout& layout, Address blob, uint32_t compile_id,
                               Address pc);

/// Whether that nmethod is still in the code cache. While it is, none of its methods has been freed.
bool is_loaded(const Memory& memory, const NmethodLayout& layout, Address blob, uint32_t compile_id);

}  // namespace heapsnoop::hotspot
