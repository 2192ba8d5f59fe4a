#pragma once

#include <string>
#include <vector>

namespace heapsnoop::analysis {

/// The name with # for each number, which is the same for all threads of a pool: "pool-#-thread-#".
std::string pool_pattern(const std::string& thread);

/// Names that differ only in their numbers become one, with # for each number that differs: "pool-1-thread-#".
std::vector<std::string> pool_names(const std::vector<std::string>& threads);

}  // namespace heapsnoop::analysis
