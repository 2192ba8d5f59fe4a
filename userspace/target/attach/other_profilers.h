#pragma once

#include <string_view>
#include <vector>

#include "target/process/process.h"

namespace heapsnoop::target {

/// The names of the loaded profilers that can sample allocations. HotSpot lets only one tool at a time do that.
std::vector<std::string_view> other_profilers(const Process& process);

}  // namespace heapsnoop::target
