// Finding JVMs from what /proc shows, without reading their memory.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

namespace heapsnoop::target {

struct JvmProcessInfo {
    pid_t pid = 0;
    pid_t ns_pid = 0;
    uid_t uid = 0;
    std::string main;  // by the command line: the main class or jar, or else the program
};

/// Every JVM in heapsnoop's pid namespace and those below it, by pid. It needs no privileges.
/// Only the processes that `is_wanted` picks are looked at; it is asked about each.
std::vector<JvmProcessInfo> list_jvms(const std::function<bool(pid_t)>& is_wanted = [](pid_t) { return true; });

/// The main class, module, jar or source file among the arguments of the `java` launcher. Empty if an @file hides it.
std::string main_in_arguments(const std::vector<std::string_view>& arguments);

/// Whether `name` is `main`, whole or without its directory, module, package or extension.
bool names_main(std::string_view name, std::string_view main);

}  // namespace heapsnoop::target
