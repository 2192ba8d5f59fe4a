#pragma once

#include "events/events.h"
#include "hotspot/vm_flags.h"
#include "hotspot/vm_structs.h"
#include "target/cgroup.h"
#include "target/process.h"

namespace heapsnoop::target {

/// A running HotSpot JVM of JDK 11 or later. Nothing here does more to it than read.
class Jvm {
public:
    /// Throws if `pid` is anything else. Waits a few seconds for a JVM that has only just been started.
    explicit Jvm(pid_t pid);

    const Process& process() const { return process_; }
    const hotspot::VmStructs& structs() const { return structs_; }
    const hotspot::VmFlags& flags() const { return flags_; }
    const MemoryCgroup& cgroup() const { return cgroup_; }
    int major_version() const { return major_version_; }

    /// Sets pid, java_version, main, flags, collector and heap_max_bytes.
    events::Start describe() const;

    /// Sets metaspace, threads, RSS and the cgroup fields. Metaspace is as of the last collection, and unknown with
    /// -XX:-UsePerfData. Once the JVM has ended only the cgroup fields are set.
    events::Gauges gauges(uint64_t heap_committed_bytes = 0) const;

    /// See hotspot::sum_allocated_bytes.
    uint64_t threads_allocated_bytes() const;

private:
    struct Opened;
    static Opened open_when_running(pid_t pid);
    explicit Jvm(Opened opened);

    Process process_;
    hotspot::VmStructs structs_;
    hotspot::VmFlags flags_;
    MemoryCgroup cgroup_;
    int major_version_;
    std::optional<hotspot::Address> metaspace_counter_;
};

/// The pid in `pid_or_name`, or that of the one JVM with this main class or jar. The package, the directory and the
/// file's extension may be left out.
pid_t find_jvm(const std::string& pid_or_name);

}  // namespace heapsnoop::target
