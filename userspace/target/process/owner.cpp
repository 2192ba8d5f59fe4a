#include "target/process/owner.h"

#include <sys/stat.h>
#include <sys/syscall.h>

#include <thread>

#include "util/error.h"

namespace heapsnoop::target {
namespace {

bool shares_user_namespace(const Process& process) {
    struct stat ours {};
    struct stat theirs {};
    return stat("/proc/self/ns/user", &ours) == 0 && fstatat(process.directory(), "ns/user", &theirs, 0) == 0 &&
           ours.st_ino == theirs.st_ino;
}

}  // namespace

Owner::Owner(const Process& process) : status_(process.status()), may_override_(shares_user_namespace(process)) {}

int Owner::run(const Call& call) const {
    if (status_.uid == geteuid() && status_.gid == getegid()) return call();
    bool became_owner = false;
    int result = -1;
    int error = 0;
    std::thread([&] {
        // Unlike libc's wrappers, these change one thread only. The real uid stays, so the owner cannot signal it.
        became_owner = syscall(SYS_setgroups, status_.groups.size(), status_.groups.data()) == 0 &&
                       syscall(SYS_setresgid, -1, status_.gid, -1) == 0 &&
                       syscall(SYS_setresuid, -1, status_.uid, -1) == 0;
        if (became_owner) result = call();
        error = errno;
    }).join();
    if (!became_owner) {
        throw Error(
            "cannot act as uid {}, which the JVM runs as ({}); run heapsnoop as root with CAP_SETUID and "
            "CAP_SETGID",
            status_.uid, strerror(error));
    }
    errno = error;
    return result;
}

int Owner::run_or_override(const Call& call) const {
    const int result = run(call);
    return result < 0 && may_override_ && (errno == EACCES || errno == EPERM) ? call() : result;
}

}  // namespace heapsnoop::target
