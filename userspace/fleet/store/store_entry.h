// The files of the daemon's directory. Beside each NAME.hsnp lies NAME.info, with a line of JSON for its start and
// one for its end. Only such pairs, under names that `entry_name` makes, are the daemon's.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "events/events.h"
#include "export/labels.h"

namespace heapsnoop::fleet {

inline constexpr const char* kRecordingSuffix = ".hsnp";
inline constexpr const char* kInfoSuffix = ".info";

struct StoreEntry {
    std::string name;  // without a suffix
    exporting::Labels labels;
    std::chrono::system_clock::time_point start, end;
    std::optional<events::End> ending;  // none while it is open, or if it was cut short
    bool is_open = false;
    uint64_t bytes = 0;
};

/// Oldest start first. It reads no recording and needs no daemon. Throws if the directory cannot be read.
std::vector<StoreEntry> list_store(const std::string& dir);

/// "SERVICE-20270131T235959.123Z-PID", safe in a shell and on any file system.
std::string entry_name(const exporting::Labels& labels, std::chrono::system_clock::time_point start);

std::string start_line(const StoreEntry& entry);
std::string end_line(const StoreEntry& entry);

/// The writer of an entry holds this lock on its info file, and a daemon on its lock file, until the file is closed.
bool try_lock(int fd);

}  // namespace heapsnoop::fleet
