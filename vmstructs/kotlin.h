#pragma once

#include <string_view>

namespace vmstructs {

/// Only the classes of such a source file are searched for a source map.
inline bool is_kotlin_file(std::string_view name) { return name.ends_with(".kt") || name.ends_with(".kts"); }

}  // namespace vmstructs
