#pragma once

#include <vector>

#include "target/privileges.h"

namespace heapsnoop::capture {

/// Loads the programs as a recording would, and attaches them to a file that nobody runs. Says what stops that, and
/// what they cannot do on this kernel. For a process that has the privileges.
std::vector<target::Requirement> check_programs();

}  // namespace heapsnoop::capture
