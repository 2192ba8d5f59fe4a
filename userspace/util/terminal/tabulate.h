#pragma once

#include <string>
#include <vector>

namespace heapsnoop {

/// Printable lines of aligned columns. A very long cell is not cut, and shifts the rest of its own row only.
std::string tabulate(std::vector<std::vector<std::string>> rows);

}  // namespace heapsnoop
