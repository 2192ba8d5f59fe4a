#pragma once

#include "events/events.h"
#include "target/process/process.h"

namespace heapsnoop::target {

/// Where the memory cgroup of a process is mounted.
struct CgroupLocation {
    bool is_v2 = false;
    std::string mount_point;
    std::vector<std::string> descent;  // directories from the mount point down

    /// From the texts of /proc/PID/cgroup and of a mountinfo file.
    static std::optional<CgroupLocation> find(std::string_view cgroups, std::string_view mountinfo);
};

/// The memory cgroup of a process, v1 or v2. It can still be read after the process has ended.
class MemoryCgroup {
public:
    explicit MemoryCgroup(const Process& process);
    /// From its directories, outermost first.
    MemoryCgroup(bool is_v2, std::vector<Fd> levels) : is_v2_(is_v2), levels_(std::move(levels)) {}

    /// Sets the cgroup fields. Usage and limit are those of the tightest limit on the way up, if there is any limit.
    void fill(events::Gauges& gauges) const;

    /// The room under the limits, counting page cache that the kernel would drop as room. Empty without a limit.
    std::optional<uint64_t> spare_bytes() const;

private:
    std::optional<uint64_t> used_bytes(const Fd& level) const;
    uint64_t limit_bytes(const Fd& level) const;
    bool open(Fd mount_point, const CgroupLocation& location);

    bool is_v2_ = false;
    std::vector<Fd> levels_;  // the process's own is last
};

}  // namespace heapsnoop::target
