#pragma once

#include <map>
#include <set>

#include "fleet/store_entry.h"
#include "util/output_file.h"

namespace heapsnoop::fleet {

/// The daemon's directory of recordings. It counts and removes only files that a Store made, in this run or before.
class Store {
public:
    /// Makes the directory if need be. Throws if another Store has it, or another user could change it.
    Store(const std::string& dir, uint64_t quota_bytes);

    /// A new recording, which is never removed before `finished`. Throws if the disk is full; try again later.
    OutputFile create(const Labels& labels);

    /// Call it after the last write, with the End event if that reached the file. An ending that says that the JVM
    /// died makes this its final file. Never throws.
    void finished(const std::string& path, const std::optional<events::End>& ending);

    /// Whether an open file is due for rotation: it has reached `rotate_bytes` or its share of half the quota, or it
    /// was removed. Open files cannot be given up, so the quota holds only if the caller heeds this.
    bool is_full(const std::string& path, uint64_t rotate_bytes) const;

    /// Removes finished files, oldest first and dead JVMs' final ones last. A disk that is nearly full takes files
    /// too, but not those of JVMs that failed. Cheap enough for every second. Never throws.
    void enforce_quota();

    void set_quota(uint64_t quota_bytes) { quota_bytes_ = quota_bytes; }

    /// What the quota counts, as of the last `enforce_quota`.
    uint64_t used_bytes() const { return finished_bytes_ + open_bytes_; }

private:
    enum class Worth : uint8_t { kRoutine, kCleanExit, kDeath, kDeathForMemory };

    /// Sorts in the order of removal.
    struct Finished {
        Worth worth;
        std::chrono::system_clock::time_point end;
        std::string name;
        uint64_t bytes;
        auto operator<=>(const Finished&) const = default;
    };

    struct Open {
        StoreEntry entry;
        Fd info;
    };

    static Worth worth_of(const std::optional<events::End>& ending);
    void keep(const StoreEntry& entry, Worth worth);
    void remove(const std::string& name) const;
    std::optional<uint64_t> size_of(const std::string& name) const;
    int64_t directory_change_ns() const;
    void forget_removed();
    uint64_t disk_shortage_bytes() const;

    std::string dir_;
    uint64_t quota_bytes_;
    Fd directory_, lock_;
    std::map<std::string, Open> open_;  // by path
    std::set<Finished> finished_;
    uint64_t finished_bytes_ = 0, open_bytes_ = 0;
    int64_t known_change_ns_ = 0;  // the directory's time after our own last change to it
};

}  // namespace heapsnoop::fleet
