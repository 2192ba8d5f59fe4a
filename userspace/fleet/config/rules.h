// The configured patterns, in RE2's syntax. Each is searched for in a JVM's arguments, joined by spaces, in linear
// time.
#pragma once

#include <optional>
#include <string>

#include "fleet/config/config.h"
#include "target/discovery.h"

namespace heapsnoop::fleet {

/// Why `include` and `exclude` rule the JVM out, or nothing if it is to be traced. It quotes none of the arguments.
std::optional<std::string> exclusion(const Config& config, const target::JvmProcessInfo& process);

// `arguments` is the text of /proc/PID/cmdline.
std::optional<std::string> exclusion_by_arguments(const Config& config, std::string arguments);
std::optional<std::string> configured_service(const Config& config, std::string arguments);

/// Throws UsageError, which does not quote the pattern.
void check_pattern(const std::string& pattern);

}  // namespace heapsnoop::fleet
