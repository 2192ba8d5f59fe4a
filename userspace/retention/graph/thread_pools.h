#pragma once

#include <string>
#include <vector>

namespace heapsnoop::retention {

/// Names that differ only in their numbers become one, with # for each number that differs: "pool-1-thread-#".
std::vector<std::string> pool_names(const std::vector<std::string>& threads);

}  // namespace heapsnoop::retention
