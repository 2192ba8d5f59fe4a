#pragma once

#include <cstdint>
#include <string_view>

#include "target/helper.h"
#include "util/fd.h"

namespace heapsnoop::capture {

/// Runs a program on one of the helper's probes, in that JVM alone, until the result is closed.
Fd attach_uprobe(const target::Helper& helper, std::string_view probe, int program_fd, uint64_t cookie);

}  // namespace heapsnoop::capture
