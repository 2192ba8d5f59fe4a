#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heapsnoop::target {

/// /proc/PID/status, which any user may read. Ids are those of heapsnoop's own namespaces.
struct ProcessStatus {
    std::string name;
    char state = '?';
    pid_t process = 0;  // for a thread, the process that it belongs to
    pid_t parent = 0;
    pid_t ns_pid = 0;  // what the process takes for its own pid
    uid_t uid = 0;     // effective
    gid_t gid = 0;
    std::vector<gid_t> groups;
    uint64_t rss_bytes = 0;
    uint64_t shared_rss_bytes = 0;
    uint64_t anonymous_rss_bytes = 0;
    uint64_t hugetlb_bytes = 0;  // not in the RSS
    uint64_t swap_bytes = 0;
    uint64_t caught_signals = 0;  // bit 0 is signal 1

    static ProcessStatus parse(std::string_view text);
    static std::optional<ProcessStatus> of(pid_t pid);
};

/// Follows parents, so it does not see a process whose parent has ended.
bool descends_from(pid_t pid, pid_t ancestor);

/// A mapping of the start of a file.
struct MappedFile {
    uint64_t start = 0;
    uint64_t end = 0;
    std::string path;  // in the process's own view, unless that is a chroot
    bool deleted = false;
    uint64_t inode = 0;

    static std::vector<MappedFile> parse(std::string_view maps);
};

/// Whether the name of any of `files` starts with `prefix`.
bool maps_file(const std::vector<MappedFile>& files, std::string_view prefix);

/// Whether the name of a thread of the process with the /proc directory `directory` begins so. Any user may ask. JDKs
/// shorten names in different ways, so this is never more than a hint.
bool has_thread_starting_with(int directory, std::string_view prefix);

}  // namespace heapsnoop::target
