#pragma once

#include "events/events.h"
#include "hotspot/version.h"
#include "hotspot/vm_flags.h"
#include "hotspot/vm_structs.h"
#include "target/process/cgroup.h"
#include "target/process/process.h"

namespace heapsnoop::target {

/// A running HotSpot JVM of JDK 11 or later. Nothing here does more to it than read.
class Jvm {
public:
    /// Throws if `pid` is anything else. Waits a few seconds for a JVM that has only just been started.
    explicit Jvm(pid_t pid);

    const Process& process() const { return process_; }
    const hotspot::VmFlags& flags() const { return flags_; }
    const MemoryCgroup& cgroup() const { return cgroup_; }
    int major_version() const { return version_.major; }
    /// The 10 of 11.0.10.
    int update_version() const { return version_.update; }

    /// See hotspot::VmStructs.
    template <typename Read>
    auto confirm(Read read) const {
        return structs_.confirm(process_, read);
    }

    /// Whether it has told its agents that it is initialized. Unknown with -XX:-UsePerfData.
    std::optional<bool> has_started() const;
    /// Of one of its performance counters, or 0.
    hotspot::Address find_counter(std::string_view name) const;
    /// See vmstructs::ThreadList.
    std::optional<uint32_t> thread_count() const;

    /// Sets pid, java_version, main, flags, collector and heap_max_bytes.
    events::Start describe() const;

    /// Sets metaspace, RSS and the cgroup fields. Metaspace is as of the last collection, and unknown with
    /// -XX:-UsePerfData. Once the JVM has ended only the cgroup fields are set.
    events::Gauges gauges(uint64_t heap_committed_bytes = 0) const;

private:
    struct Opened;
    static Opened open_when_running(pid_t pid);
    explicit Jvm(Opened opened);
    std::string java_command() const;

    Process process_;
    hotspot::VmStructs structs_;
    hotspot::Version version_;
    hotspot::VmFlags flags_;
    MemoryCgroup cgroup_;
    hotspot::Address metaspace_counter_;
};

/// The pid in `pid_or_name`, or that of the one JVM with this main class or jar. The package, the directory and the
/// file's extension may be left out.
pid_t find_jvm(const std::string& pid_or_name);

}  // namespace heapsnoop::target
