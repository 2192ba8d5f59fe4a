#pragma once

#include <boost/algorithm/string/replace.hpp>

#include "util/text.h"

namespace heapsnoop::render {

/// A name as one frame of a collapsed line.
inline std::string collapsed_frame(std::string_view name) {
    return boost::replace_all_copy(printable(name), ";", "\\x3b");
}

}  // namespace heapsnoop::render
