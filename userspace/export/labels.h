#pragma once

#include <cstdint>
#include <string>

namespace heapsnoop::exporting {

/// What tells one JVM from the others in a fleet. Valid UTF-8 from untrusted sources; empty where unknown.
struct Labels {
    std::string service, host, container, pod, pod_namespace;
    uint32_t pid = 0;
    std::string container_name;  // in its pod; `container` is the id
};

}  // namespace heapsnoop::exporting
