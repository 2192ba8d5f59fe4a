#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "util/fd.h"

namespace heapsnoop::target {

/// One thing that tracing needs of this host.
struct Requirement {
    std::string name;
    std::string found;                   // what is there, if that is enough
    std::optional<std::string> problem;  // otherwise the cause and the remedy
    bool is_limit = false;               // tracing works, but `found` tells of something that it lacks here
};

/// Tries what it needs of the kernel, and touches no other process. It lifts the limit on locked memory.
std::vector<Requirement> check_tracing_requirements();

/// Throws the first problem among them.
void require_tracing_privileges();

/// For trying the kernel's features: a program that does nothing. Empty, with errno set, if it is refused.
Fd load_idle_uprobe_program(uint32_t attach_type, uint32_t flags);

/// The remedy for an eBPF map, program or uprobe that the kernel has denied to a process with all those privileges.
std::string remedy_for_denial(int error);

}  // namespace heapsnoop::target
