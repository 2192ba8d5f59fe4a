#include "target/discovery.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "target/jvm.h"
#include "target/process/kernel_text.h"
#include "util/error.h"
#include "util/text.h"

namespace heapsnoop::target {
namespace {

/// One thread is no JVM, such as a JVM's child between fork and exec. A directory has two links, and one for each
/// below.
bool has_several_threads(pid_t pid) {
    struct stat threads {};
    return stat(fmt::format("/proc/{}/task", pid).c_str(), &threads) == 0 && threads.st_nlink >= 2 + 2;
}

bool is_jvm(int directory) {
    const auto maps = read_kernel_file(directory, "maps");
    if (!maps)
        return read_kernel_file(directory, "comm") == "java\n" || has_thread_starting_with(directory, "VM Thread");
    return maps->find("/libjvm.so") != std::string::npos || maps->find("/libj9vm") != std::string::npos;
}

std::string main_of(int directory) {
    const std::string command_line = read_kernel_file(directory, "cmdline").value_or("");
    const auto words = split(command_line, {"\0", 1});
    if (words.empty()) return "";
    const std::string program(base_name(words.front()));
    const std::string main = program == "java" ? main_in_arguments({words.begin() + 1, words.end()}) : "";
    return main.empty() ? program : main;
}

/// The JVM knows better than its command line, but may not be readable.
bool is_named(const JvmProcessInfo& listed, const std::string& name) {
    if (names_main(name, listed.main)) return true;
    try {
        return names_main(name, Jvm(listed.pid).describe().main);
    } catch (const Error&) {
        return false;
    }
}

}  // namespace

std::vector<JvmProcessInfo> list_jvms(const std::function<bool(pid_t)>& is_wanted) {
    std::vector<JvmProcessInfo> listed_jvms;
    for (const pid_t pid : numbered_entries(AT_FDCWD, "/proc")) {
        if (!is_wanted(pid) || !has_several_threads(pid)) continue;
        const Fd directory(open(fmt::format("/proc/{}", pid).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        if (!is_jvm(directory.get())) continue;
        const auto status = read_kernel_file(directory.get(), "status");
        if (!status) continue;
        const auto parsed = ProcessStatus::parse(*status);
        listed_jvms.push_back({pid, parsed.ns_pid, parsed.uid, main_of(directory.get())});
    }
    return listed_jvms;
}

std::string main_in_arguments(const std::vector<std::string_view>& arguments) {
    constexpr std::array<std::string_view, 16> kTakeValue = {"-cp",
                                                             "-classpath",
                                                             "--class-path",
                                                             "-p",
                                                             "--module-path",
                                                             "--upgrade-module-path",
                                                             "--add-modules",
                                                             "--enable-native-access",
                                                             "--limit-modules",
                                                             "--add-exports",
                                                             "--add-opens",
                                                             "--add-reads",
                                                             "--patch-module",
                                                             "--describe-module",
                                                             "-d",
                                                             "--source"};
    constexpr std::string_view kModule = "--module=";
    for (size_t index = 0; index < arguments.size(); ++index) {
        const auto argument = arguments[index];
        if (argument.starts_with('@')) break;  // what follows may be the application's arguments
        if (argument.starts_with(kModule)) return std::string(argument.substr(kModule.size()));
        if (!argument.starts_with('-')) return std::string(argument);
        if (std::ranges::count(kTakeValue, argument) > 0) ++index;
    }
    return "";
}

bool names_main(std::string_view name, std::string_view main) {
    const auto base = base_name(main);
    const size_t dot = base.rfind('.');
    const bool is_file = base.ends_with(".jar") || base.ends_with(".war") || base.ends_with(".java");
    return name == main || name == base || name == (is_file ? base.substr(0, dot) : base.substr(dot + 1));
}

pid_t find_jvm(const std::string& pid_or_name) {
    if (pid_or_name.empty()) throw UsageError("the pid is empty; `heapsnoop ps` lists the JVMs that are running");
    if (pid_or_name.find_first_not_of("0123456789") == std::string::npos) {
        const auto pid = leading_number(pid_or_name);
        if (pid && *pid <= INT32_MAX) return static_cast<pid_t>(*pid);
        throw Error("there is no process {}; `heapsnoop ps` lists the JVMs that are running", pid_or_name);
    }
    pid_t found = 0;
    std::vector<std::string> matches;
    for (const auto& listed : list_jvms()) {
        if (!is_named(listed, pid_or_name)) continue;
        found = listed.pid;
        matches.push_back(std::to_string(found));
    }
    if (matches.empty()) {
        throw Error("no JVM runs a main class or jar named '{}'; `heapsnoop ps` lists the JVMs that are running",
                    pid_or_name);
    }
    if (matches.size() > 1) {
        throw Error("{} JVMs run '{}'; give one of their pids: {}", matches.size(), pid_or_name, join(matches, ", "));
    }
    return found;
}

}  // namespace heapsnoop::target
