// Before Linux 5.11 eBPF maps and programs count as locked memory, together with all others of the same user.
#pragma once

#include <cstdint>
#include <optional>

namespace heapsnoop::target {

/// Where they do, the first call raises the limit as far as this process may, and all return it: UINT64_MAX if it is
/// gone. It must come while no other thread is loading programs.
std::optional<uint64_t> lift_locked_memory_limit();

/// For a child, before it runs the user's command. It allocates nothing.
void restore_locked_memory_limit();

}  // namespace heapsnoop::target
