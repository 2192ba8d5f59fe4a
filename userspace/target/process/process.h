#pragma once

#include "hotspot/memory.h"
#include "target/process/mapping.h"
#include "target/process/status.h"
#include "util/error.h"
#include "util/fd.h"

namespace heapsnoop::target {

class AccessDenied : public Error {
public:
    using Error::Error;
};

/// One process, held by descriptors. Once it has ended every operation fails, and none reaches a later process with
/// the same pid. Its memory is that of the program that it ran when it was opened.
class Process : public hotspot::Memory {
public:
    /// Throws for a wrong pid, a thread's id, a zombie, a kernel thread, or a process that we may not read.
    explicit Process(pid_t pid);

    pid_t pid() const { return pid_; }
    pid_t ns_pid() const { return ns_pid_; }
    int pidfd() const { return pidfd_.get(); }
    /// /proc/PID.
    int directory() const { return directory_.get(); }
    bool ended() const;

    bool read(hotspot::Address address, std::span<std::byte> out) const override;

    /// A file in /proc/PID. These four are empty once the process has ended.
    std::string file(const char* name) const;
    ProcessStatus status() const;
    std::vector<Mapping> mappings() const { return Mapping::parse(file("maps")); }
    std::vector<MappedFile> mapped_files() const;

    double age_seconds() const;

    /// Opens a path as the process would find it, with O_PATH. No symlink or ".." leads out of its root.
    Fd open_path(const std::string& path, int more_flags = 0) const;
    Fd open_directory(const std::string& path) const;

private:
    pid_t pid_;
    pid_t ns_pid_ = 0;
    Fd pidfd_, directory_, memory_;
};

Fd open_pidfd(pid_t pid);
bool send_signal(int pidfd, int signal);

/// A path that leads to the very file behind one of our descriptors.
std::string descriptor_path(const Fd& fd);

}  // namespace heapsnoop::target
