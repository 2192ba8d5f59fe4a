#include "target/attach/attach.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <ctime>

#include "target/attach/checks.h"
#include "target/process/kernel_text.h"
#include "util/error.h"
#include "util/signals/stop_signals.h"
#include "util/text.h"
#include "util/wait.h"

namespace heapsnoop::target {
namespace {

constexpr std::chrono::seconds kWaitLimit{30};  // a JVM that is short of memory can pause for many seconds
constexpr std::array kEndingSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
constexpr size_t kMaxReplyBytes = 2048;
constexpr const char* kAsideSuffix = ".aside";

/// Opens nothing that a name could stand for: no symlink, FIFO or device.
Fd open_path_of_type(const Fd& directory, const std::string& name, mode_t type) {
    Fd file(openat(directory.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat about {};
    if (!file || (fstat(file.get(), &about) == 0 && (about.st_mode & S_IFMT) == type)) return file;
    errno = EEXIST;
    return {};
}

/// A lock counts only if its file was not removed by the holder before.
bool lock_linked(const Fd& file) {
    struct stat about {};
    return flock(file.get(), LOCK_EX | LOCK_NB) == 0 && fstat(file.get(), &about) == 0 && about.st_nlink > 0;
}

// A JVM that is frozen or in a long pause handles SIGQUIT late. It then prints a thread dump if the trigger is gone, or
// if a second signal follows. So the trigger stays, and its length, which needs no disk space, tells who was signalled.
bool note_signal(const Fd& trigger, const Process& process) { return ftruncate(trigger.get(), process.pid()) == 0; }

bool notes_signal(const Fd& trigger, const Process& process) {
    struct stat about {};
    return fstat(trigger.get(), &about) == 0 && about.st_size == process.pid() &&
           static_cast<double>(std::time(nullptr) - about.st_mtime) < process.age_seconds() + 1;
}

}  // namespace

Attachment::DeferredSignals::DeferredSignals() {
    sigset_t ending;
    sigemptyset(&ending);
    for (const int signal : kEndingSignals) {
        if (!is_ignored(signal)) sigaddset(&ending, signal);
    }
    pthread_sigmask(SIG_BLOCK, &ending, &before_);
}

Attachment::DeferredSignals::~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

Attachment::Attachment(const Jvm& jvm)
    : jvm_(jvm),
      owner_(jvm.process()),
      tmp_(jvm.process().open_directory("/tmp")),
      trigger_name_(attach_trigger_name(jvm.process())),
      socket_name_(attach_socket_name(jvm.process())) {
    require_attachable(jvm);
    if (!wait_for([&] { return try_lock(); })) {
        throw Error("another program is still attaching to JVM {}; try again when it is done", jvm.process().pid());
    }
}

Attachment::~Attachment() {
    if (set_aside_) rename(socket_name_ + kAsideSuffix, socket_name_);
    if (!signal_unanswered_ || jvm_.process().ended()) remove(trigger_name_);
}

/// Gives up at the limit, or on a signal that is to end heapsnoop. Throws if the JVM ends.
bool Attachment::wait_for(const std::function<bool()>& done) const {
    bool is_done = false;
    wait_until(kWaitLimit, [&] {
        is_done = done();
        if (!is_done) require_running(jvm_);
        sigset_t pending;
        sigpending(&pending);
        return is_done ||
               std::ranges::any_of(kEndingSignals, [&](int signal) { return sigismember(&pending, signal); });
    });
    return is_done;
}

bool Attachment::try_lock() {
    Fd created(owner_.run(
        [&] { return openat(tmp_.get(), trigger_name_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600); }));
    if (!created && errno != EEXIST) {
        throw NeedsAgentPath(
            "JVM {} cannot create files in its /tmp ({}), so it cannot open its attach socket; fix that",
            jvm_.process().pid(), errno_text());
    }
    if (!created) {
        take_over_if_abandoned();
    } else if (lock_linked(created)) {
        trigger_ = std::move(created);
        if (signal_unanswered_) note_signal(trigger_, jvm_.process());
    }
    return static_cast<bool>(trigger_);
}

/// Makes way for a new trigger, unless the JVM may look for this one at any moment.
void Attachment::take_over_if_abandoned() {
    const Fd path = open_path_of_type(tmp_, trigger_name_, S_IFREG);
    if (!path && errno == ENOENT) return;
    Fd file;
    if (path) {
        const std::string name = descriptor_path(path);
        file = Fd(owner_.run_or_override([&] { return open(name.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC); }));
        if (file && !lock_linked(file)) return;
        signal_unanswered_ = notes_signal(path, jvm_.process()) && !has_attach_listener(jvm_.process());
    }
    if (file && signal_unanswered_) {
        trigger_ = std::move(file);
    } else if (remove(trigger_name_) != 0 && errno != ENOENT) {
        throw Error("/tmp/{} of JVM {} is in the way of attaching ({}); remove it", trigger_name_, jvm_.process().pid(),
                    errno_text());
    }
}

/// Fails with EEXIST if anything but this JVM's socket has the name.
Fd Attachment::try_connect() const {
    const Fd file = open_path_of_type(tmp_, socket_name_, S_IFSOCK);
    if (!file) return {};
    sockaddr_un address{.sun_family = AF_UNIX};
    descriptor_path(file).copy(address.sun_path, sizeof address.sun_path - 1);
    Fd connection(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const auto* generic = reinterpret_cast<const sockaddr*>(&address);
    if (owner_.run([&] { return ::connect(connection.get(), generic, sizeof address); }) != 0) return {};

    ucred peer{};
    socklen_t size = sizeof peer;
    getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    if (peer.pid == jvm_.process().pid() && !jvm_.process().ended()) return connection;
    errno = EEXIST;
    return {};
}

Fd Attachment::connect() {
    Fd connection = try_connect();
    if (!connection && errno != EAGAIN && !signal_unanswered_) ask_for_socket(errno);
    if (!connection && !wait_for([&] { return static_cast<bool>(connection = try_connect()); })) {
        throw Error("JVM {} has not opened its attach socket; check that it is not frozen or in a long pause",
                    jvm_.process().pid());
    }
    signal_unanswered_ = false;
    return connection;
}

void Attachment::ask_for_socket(int connect_error) {
    const Process& process = jvm_.process();
    require_safe_to_signal(jvm_);
    clear_socket_name(connect_error);
    const Owner::Call send_quit = [&] { return send_signal(process.pidfd(), SIGQUIT) ? 0 : -1; };
    if (owner_.run_or_override(send_quit) != 0 && errno != ESRCH) {
        throw Error("cannot signal JVM {} ({}); run heapsnoop as root with CAP_KILL", process.pid(), errno_text());
    }
    signal_unanswered_ = true;
    note_signal(trigger_, process);
}

/// While any file has the socket's name, a JVM that has listened before answers SIGQUIT with a thread dump.
void Attachment::clear_socket_name(int connect_error) {
    if (connect_error == ENOENT) return;
    const bool is_stale = connect_error == ECONNREFUSED;
    if ((is_stale ? remove(socket_name_) : rename(socket_name_, socket_name_ + kAsideSuffix)) != 0) {
        throw Error("/tmp/{} of JVM {} is not its attach socket and cannot be moved ({}); remove it", socket_name_,
                    jvm_.process().pid(), errno_text());
    }
    set_aside_ = !is_stale;
}

/// All that the JVM says before it hangs up.
std::string Attachment::read_reply(const Fd& connection) const {
    std::string reply;
    const bool complete = wait_for([&] {
        pollfd request{.fd = connection.get(), .events = POLLIN};
        if (poll(&request, 1, 100) <= 0) return false;
        std::array<char, kMaxReplyBytes> buffer;
        const ssize_t count = read(connection.get(), buffer.data(), kMaxReplyBytes - reply.size());
        if (count > 0) reply.append(buffer.data(), count);
        return count <= 0;
    });
    if (complete) return reply;
    throw Error("JVM {} has not answered; check that it is not frozen or in a long pause", jvm_.process().pid());
}

void Attachment::load_agent(const std::string& path) {
    const pid_t pid = jvm_.process().pid();
    const Fd connection = connect();
    // Protocol version, command, library, whether its path is absolute, options.
    const std::string request = fmt::format("1{0}load{0}{1}{0}true{0}{0}", '\0', path);
    send(connection.get(), request.data(), request.size(), MSG_NOSIGNAL);  // a failure shows as an empty reply
    const std::string reply = read_reply(connection);
    // The first line is a status, which from JDK 21 on is 0 even after a failure.
    const auto lines = split(reply, "\n");
    if (lines.size() == 2 && lines[1] == "return code: 0") return;
    // A JVM that is shutting down refuses agents.
    wait_until(std::chrono::seconds(1), [&] { return jvm_.process().ended(); });
    require_running(jvm_);
    if (lines.size() == 2 && lines[1] == "return code: -4") {  // JNI_ENOMEM
        throw NeedsAgentPath(
            "JVM {} has no room in its heap, or no free descriptor, for the helper's thread; try again", pid);
    }
    const std::string words =
        lines.size() > 1 ? join(std::vector<std::string>(lines.begin() + 1, lines.end()), " ") : "no reason given";
    throw NeedsAgentPath("JVM {} did not load the helper ({}); fix that", pid, words);
}

int Attachment::rename(const std::string& from, const std::string& to) const {
    return owner_.run_or_override([&] { return renameat(tmp_.get(), from.c_str(), tmp_.get(), to.c_str()); });
}

int Attachment::remove(const std::string& name) const {
    return owner_.run_or_override([&] { return unlinkat(tmp_.get(), name.c_str(), 0); });
}

}  // namespace heapsnoop::target
