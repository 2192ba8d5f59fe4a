#include "target/launch/launch.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "target/attach/helper_file.h"
#include "target/locked_memory.h"
#include "target/process/account.h"
#include "target/process/kernel_text.h"
#include "target/process/process.h"
#include "util/error.h"
#include "util/output/invoking_user.h"

namespace heapsnoop::target {
namespace {

Fd listen_on(const std::string& abstract_name) {
    sockaddr_un address{.sun_family = AF_UNIX};
    const size_t length = offsetof(sockaddr_un, sun_path) + 1 + abstract_name.copy(address.sun_path + 1, 100);
    Fd listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (bind(listener.get(), reinterpret_cast<sockaddr*>(&address), length) != 0 ||
        listen(listener.get(), SOMAXCONN) != 0) {
        throw Error("cannot listen for JVMs ({}); allow heapsnoop to use Unix sockets", errno_text());
    }
    return listener;
}

/// Ours, with `option` after any options that the user has set, and with the user's identity in place of root's.
std::vector<std::string> command_environment(const std::string& option, const std::string& mark,
                                             const std::optional<User>& user) {
    const char* const options = std::getenv("JAVA_TOOL_OPTIONS");
    std::vector<std::string> changes{mark};
    if (!option.empty()) {
        changes.push_back(fmt::format("JAVA_TOOL_OPTIONS={}{}{}", options ? options : "", options ? " " : "", option));
    }
    if (const auto account = user ? find_account(user->uid) : std::nullopt) {
        changes.insert(changes.end(), {"HOME=" + account->home, "USER=" + account->name, "LOGNAME=" + account->name});
    }
    std::vector<std::string> entries = changes;
    for (char** entry = environ; *entry; ++entry) {
        const std::string_view text = *entry;
        const auto replaces = [&](const std::string& change) {
            return text.starts_with(change.substr(0, change.find('=') + 1));
        };
        if (std::ranges::none_of(changes, replaces)) entries.emplace_back(text);
    }
    return entries;
}

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    std::ranges::transform(texts, pointers.begin(), [](const auto& text) { return const_cast<char*>(text.c_str()); });
    return pointers;
}

bool become(const User& user) {
    return setgroups(user.groups.size(), user.groups.data()) == 0 && setgid(user.gid) == 0 && setuid(user.uid) == 0;
}

/// Runs in the child, so it allocates nothing. Writes errno to `failure` if there is no exec.
[[noreturn]] void execute(char* const* argv, char* const* environment, const std::optional<User>& user, int failure) {
    for (int signal = 1; signal < NSIG; ++signal) {
        // Under nohup the command must ignore a hangup too.
        if (signal != SIGHUP) std::signal(signal, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    restore_locked_memory_limit();
    if (!user || become(*user)) execvpe(argv[0], argv, environment);
    const int error = errno;
    _exit(write(failure, &error, sizeof error) < 0 ? 126 : 127);
}

}  // namespace

Launch::Launch(const std::vector<std::string>& argv, Start start) : mark_("HEAPSNOOP_LAUNCH=" + random_word()) {
    if (argv.empty()) throw UsageError("there is no command after --; give one, such as `-- java -jar app.jar`");
    const std::string name = "heapsnoop-" + random_word();
    listener_ = listen_on(name);
    const auto user = invoking_user();
    const std::string option =
        start == Start::kWithoutHelper ? "" : fmt::format("-agentpath:{}=wait={}", cached_helper(), name);
    const auto environment = command_environment(option, mark_, user);
    const auto environment_pointers = pointers_to(environment);
    const auto argv_pointers = pointers_to(argv);

    std::signal(SIGCHLD, SIG_DFL);  // ignored, it would make the kernel discard the command's status
    std::array<int, 2> ends{-1, -1};
    const bool has_pipe = pipe2(ends.data(), O_CLOEXEC) == 0;
    const Fd failure_in(ends[0]);
    Fd failure_out(ends[1]);
    pid_ = has_pipe ? fork() : -1;
    if (pid_ < 0) throw Error("cannot start a process ({}); raise the limits that `ulimit -a` shows", errno_text());
    if (pid_ == 0) execute(argv_pointers.data(), environment_pointers.data(), user, failure_out.get());
    pidfd_ = open_pidfd(pid_);
    failure_out = Fd();

    int error = 0;
    if (TEMP_FAILURE_RETRY(read(failure_in.get(), &error, sizeof error)) <= 0) return;
    wait();
    const bool searched = error == ENOENT && argv.front().find('/') == std::string::npos;
    throw Error("cannot run {} ({}); {}", argv.front(), strerror(error),
                searched ? "check its name, or give its full path, since sudo has its own PATH"
                         : "check its path and its permissions");
}

std::optional<Arrival> Launch::accept() {
    Fd connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    ucred peer{};
    socklen_t size = sizeof peer;
    if (!connection || getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || !is_ours(peer.pid)) {
        return std::nullopt;
    }
    return Arrival{peer.pid, std::move(connection)};
}

bool Launch::is_ours(pid_t pid) const {
    if (!status_ && descends_from(pid, pid_)) return true;
    // A daemon has lost its line of parents, but keeps its environment.
    const auto environment = read_kernel_file(AT_FDCWD, fmt::format("/proc/{}/environ", pid).c_str());
    return environment && std::ranges::count(split(*environment, {"\0", 1}), mark_) > 0;
}

void Launch::signal(int number) { send_signal(pidfd(), number); }

int Launch::wait() {
    if (!status_) {
        int status = 0;
        TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
        status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
    return *status_;
}

}  // namespace heapsnoop::target
