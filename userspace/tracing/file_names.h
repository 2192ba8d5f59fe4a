#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

namespace heapsnoop::tracing {

/// "heapsnoop-20270101-120000-4242.hsnp"
std::string default_recording_name(pid_t pid);

/// For a command's further JVMs: "run.hsnp" becomes "run.4242.hsnp". Beside a device they get the default name.
std::string sibling_name(std::string_view first, pid_t pid);

/// Whether what is written there would mix with this process's standard output.
bool names_stdout(const std::string& name);

}  // namespace heapsnoop::tracing
