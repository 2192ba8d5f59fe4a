// Quantities as people type and read them. The parsers throw UsageError.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace heapsnoop {

/// "4096", "512k", "1.5MiB", "2GB". Units are powers of 1024 and of any case, as in the JVM's flags.
uint64_t parse_bytes(std::string_view text);

/// "250ms", "90s", "5m", "1.5h", "2d". A bare number is seconds.
std::chrono::nanoseconds parse_duration(std::string_view text);

/// A whole number in decimal.
uint64_t parse_count(std::string_view text);

/// "512 B", "1.50 KiB", "256 MiB".
std::string format_bytes(uint64_t bytes);

/// "250 ms", "12.5 s", "5 min 3 s", "2 h 10 min".
std::string format_duration(std::chrono::nanoseconds duration);

/// "950", "1.20k", "33.5M".
std::string format_count(uint64_t count);

}  // namespace heapsnoop
