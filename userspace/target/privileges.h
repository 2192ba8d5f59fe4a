#pragma once

#include <optional>
#include <string>
#include <vector>

namespace heapsnoop::target {

/// One thing that tracing needs of this host.
struct Requirement {
    std::string name;
    std::string found;                   // what is there, if that is enough
    std::optional<std::string> problem;  // otherwise the cause and the remedy
};

/// Looks at the kernel and at this process, and at no other.
std::vector<Requirement> check_tracing_requirements();

/// Throws the first problem among them.
void require_tracing_privileges();

}  // namespace heapsnoop::target
