#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hotspot/memory.h"

namespace heapsnoop::target {

/// A line of /proc/PID/maps. The kernel joins neighbours that are alike, so one may serve several purposes.
struct Mapping {
    hotspot::Range range;
    bool is_accessible = false;
    bool is_writable = false;
    bool is_shared = false;
    uint64_t file_offset = 0;
    std::string path;  // in the process's own view, unless that is a chroot; or a name such as "[heap]", or empty
    bool deleted = false;
    uint64_t inode = 0;

    bool has_file() const { return path.starts_with('/'); }
    bool is_anonymous() const { return !is_shared && (!has_file() || path == "/anon_hugepage"); }

    /// Rising, and without overlaps. Of a process that runs, the kernel can list an address twice.
    static std::vector<Mapping> parse(std::string_view maps);
};

}  // namespace heapsnoop::target
