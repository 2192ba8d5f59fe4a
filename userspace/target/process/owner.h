#pragma once

#include <functional>

#include "target/process/process.h"

namespace heapsnoop::target {

/// Makes system calls as the user that a process runs as. HotSpot listens only to that user and to the root of its own
/// user namespace, and a file system of such a namespace takes no files from anybody else.
class Owner {
public:
    using Call = std::function<int()>;

    explicit Owner(const Process& process);

    /// Gives the result of `call`, and its errno. The caller's own thread never changes its user.
    int run(const Call& call) const;
    /// The same, and once more with heapsnoop's own rights if the owner's were not enough. That is never done for a
    /// process in another user namespace, where anybody can mount any directory at any path.
    int run_or_override(const Call& call) const;

    uid_t uid() const { return status_.uid; }

private:
    ProcessStatus status_;
    bool may_override_;
};

}  // namespace heapsnoop::target
