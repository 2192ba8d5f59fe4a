#pragma once

#include <algorithm>

#include "render/pprof/pprof.h"

namespace heapsnoop::fleet {

inline void add_to(render::PprofAmount& sum, const render::PprofAmount& amount) {
    sum.objects += amount.objects;
    sum.bytes += amount.bytes;
}

/// Never below zero.
inline render::PprofAmount excess(const render::PprofAmount& amount, const render::PprofAmount& over) {
    return {amount.objects - std::min(amount.objects, over.objects), amount.bytes - std::min(amount.bytes, over.bytes)};
}

}  // namespace heapsnoop::fleet
