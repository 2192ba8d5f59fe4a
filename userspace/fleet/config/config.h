#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "export/config.h"

namespace heapsnoop::fleet {

/// Names the service of the JVMs whose command line has a match of the pattern.
struct ServiceRule {
    std::string name;
    std::string match;
};

/// The daemon's settings. docs/daemon-config.md has their keys.
struct Config {
    std::string dir = "/var/lib/heapsnoop";
    uint64_t quota_bytes = uint64_t{1} << 30;
    std::chrono::nanoseconds rotate_every = std::chrono::minutes(10);
    uint64_t rotate_bytes = 16 << 20;
    std::chrono::nanoseconds window = std::chrono::seconds(10);
    std::chrono::nanoseconds min_age = std::chrono::seconds(5);
    uint64_t interval_bytes = 512 << 10;  // the finest
    uint32_t samples_per_second = 50;
    double cpu_percent = 1;
    uint32_t max_watched = 8192;
    uint64_t table_bytes = 64 << 20;
    bool off_heap = false;
    bool beside_other_profilers = false;
    std::vector<std::string> include, exclude;  // patterns for the command line; no `include` means every JVM
    std::vector<ServiceRule> services;          // the first that matches counts
    uint32_t why_at_percent = 0;                // 0 makes no searches
    std::chrono::nanoseconds why_max_pause = std::chrono::seconds(2);
    std::string why_copy_dir;
    exporting::ExportConfig exports;
};

/// Without a path, the defaults. A mistake throws Error with the file, the line and the key, and with no secret.
Config load_config(const std::optional<std::string>& path);

/// Checks what --dir, --match and --listen may have changed. Throws UsageError.
void validate(const Config& config);

}  // namespace heapsnoop::fleet
