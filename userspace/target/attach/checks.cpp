#include "target/attach/checks.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <csignal>
#include <set>

#include "target/launch/snapshots.h"
#include "target/process/kernel_text.h"
#include "util/error.h"
#include "util/wait.h"

namespace heapsnoop::target {
namespace {

constexpr std::chrono::seconds kStartLimit{10};

/// Early updates of JDK 11 answer with a thread dump once a /tmp cleaner has removed their socket. The update that
/// this trusts errs on the late side.
bool can_replace_socket(const Jvm& jvm) {
    return jvm.major_version() >= 14 || (jvm.major_version() == 11 && jvm.update_version() >= 12);
}

bool has_started(const Jvm& jvm) {
    if (const std::optional<bool> started = jvm.has_started()) return *started;
    // Without the counters, the name of a thread that starts after VMInit can shorten the wait. From JDK 21 on the
    // periodic one starts earlier, and JDK 14 added the other. From JDK 26 on names are cut after seven letters.
    return has_thread_starting_with(jvm.process().directory(), jvm.major_version() >= 14 ? "Notific" : "VM Periodic");
}

/// Its handler of SIGQUIT only wakes the Signal Dispatcher, which is the fourth thread to start.
bool dispatches_signals(const Jvm& jvm) {
    constexpr uint32_t kThreadsUpToDispatcher = 4;
    const std::optional<uint32_t> threads = jvm.thread_count();
    return threads ? *threads > kThreadsUpToDispatcher : has_started(jvm);
}

}  // namespace

void wait_until_started(const Jvm& jvm) {
    const Process& process = jvm.process();
    wait_until(kStartLimit, [&] {
        return process.age_seconds() > kStartLimit.count() || process.ended() || process.status().state == 'T' ||
               has_started(jvm);
    });
}

void require_running(const Jvm& jvm) {
    // An exiting process loses its memory, and then its root, well before its pidfd says so.
    if (!jvm.process().ended() && jvm.process().status().rss_bytes != 0) return;
    throw Error("JVM {} has ended; to trace a short run, use `heapsnoop record -- COMMAND`", jvm.process().pid());
}

void require_not_stopped(const Process& process) {
    const pid_t pid = process.pid();
    const char state = process.status().state;
    if (state == 'T') throw Error("JVM {0} is stopped; resume it with `kill -CONT {0}`", pid);
    if (state == 't') throw Error("JVM {} is stopped by a debugger; let it continue", pid);
}

void require_attachable(const Jvm& jvm) {
    const Process& process = jvm.process();
    const pid_t pid = process.pid();
    require_running(jvm);
    require_no_snapshot_at_stake(jvm);
    if (jvm.flags().boolean("DisableAttachMechanism") == true) {
        throw NeedsAgentPath("JVM {} runs with -XX:+DisableAttachMechanism; drop that flag", pid);
    }
    if (jvm.flags().boolean("EnableDynamicAgentLoading") == false) {
        throw NeedsAgentPath("JVM {} runs with -XX:-EnableDynamicAgentLoading; turn that on", pid);
    }
    require_not_stopped(process);

    const Fd tmp = process.open_directory("/tmp");
    struct statvfs about {};
    if (!tmp || fstatvfs(tmp.get(), &about) != 0) {
        throw NeedsAgentPath("JVM {} has no /tmp for its attach socket ({}); give it one", pid, errno_text());
    }
    if (about.f_flag & ST_RDONLY) {
        throw NeedsAgentPath("JVM {} has a read-only /tmp, where it cannot open its attach socket; make it writable",
                             pid);
    }
    struct stat socket {};
    if (fstatat(tmp.get(), attach_socket_name(process).c_str(), &socket, AT_SYMLINK_NOFOLLOW) != 0) {
        require_safe_to_signal(jvm);
    }
}

void require_safe_to_signal(const Jvm& jvm) {
    const Process& process = jvm.process();
    const pid_t pid = process.pid();
    if (jvm.flags().boolean("ReduceSignalUsage") == true) {
        throw Error("JVM {} has lost its attach socket, and with -Xrs it cannot open another; restart it", pid);
    }
    const ProcessStatus status = process.status();
    if (!(status.caught_signals >> (SIGQUIT - 1) & 1) || !dispatches_signals(jvm)) {
        throw NeedsAgentPath(
            "JVM {} does not handle SIGQUIT, which attaching needs; unless it is exiting, try again once it has "
            "started",
            pid);
    }
    if (!can_replace_socket(jvm) && has_attach_listener(process)) {
        throw Error("JVM {} has lost its attach socket, and its JDK is too old to open another; restart it", pid);
    }
    // HotSpot looks in its working directory first, and stops there if the file is someone else's.
    const std::string trigger = attach_trigger_name(process);
    struct stat file {};
    if (fstatat(process.directory(), ("cwd/" + trigger).c_str(), &file, AT_SYMLINK_NOFOLLOW) == 0 &&
        file.st_uid != status.uid && file.st_uid != 0) {
        throw Error("another user's file keeps JVM {0} from answering; remove /proc/{0}/cwd/{1}", pid, trigger);
    }
}

bool has_attach_listener(const Process& process) {
    // HotSpot binds the socket under this name and then renames it. The kernel keeps the first, also once it is
    // removed.
    const std::string name = fmt::format("/{}.tmp", attach_socket_name(process));
    constexpr size_t kInodeColumn = 6;
    std::set<std::string> links;
    const std::string sockets = process.file("net/unix");
    for (const std::string_view line : split(sockets, "\n")) {
        if (const auto words = split(line, " "); line.ends_with(name) && words.size() > kInodeColumn)
            links.insert(fmt::format("socket:[{}]", words[kInodeColumn]));
    }
    return !links.empty() && std::ranges::any_of(numbered_entries(process.directory(), "fd"), [&](int fd) {
        std::array<char, 64> link{};
        return readlinkat(process.directory(), fmt::format("fd/{}", fd).c_str(), link.data(), link.size() - 1) > 0 &&
               links.contains(link.data());
    });
}

std::string attach_socket_name(const Process& process) { return fmt::format(".java_pid{}", process.ns_pid()); }

std::string attach_trigger_name(const Process& process) { return fmt::format(".attach_pid{}", process.ns_pid()); }

}  // namespace heapsnoop::target
