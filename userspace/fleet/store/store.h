#pragma once

#include <map>
#include <set>

#include "export/status.h"
#include "fleet/store/disk_share.h"
#include "fleet/store/store_entry.h"
#include "util/output/output_file.h"
#include "util/wait.h"

namespace heapsnoop::fleet {

/// The daemon's directory of recordings. It counts and removes only files that a Store made, in this run or before.
class Store {
public:
    /// Makes the directory if need be. Throws if another Store has it, or another user could change it.
    Store(const std::string& dir, uint64_t quota_bytes);

    /// A new recording, which is never removed before `finished`. Throws if the disk is full; try again later.
    OutputFile create(const exporting::Labels& labels);

    /// Call it after the last write, with the End event if that reached the file. An ending that says that the JVM
    /// died makes this its final file. Never throws.
    void finished(const std::string& path, const std::optional<events::End>& ending);

    /// Whether an open file is due for rotation: it has reached `rotate_bytes` or its share of half the quota, or it
    /// was removed. Open files cannot be given up, so the quota holds only if the caller heeds this.
    bool is_full(const std::string& path, uint64_t rotate_bytes) const;

    /// Removes finished files, oldest first and dead JVMs' final ones last. On a disk that is nearly full it makes up
    /// for its own growth too, but never with a JVM's newest file. Logs each removal. Cheap enough for every second.
    /// Never throws.
    void enforce_quota();

    void set_quota(uint64_t quota_bytes) { quota_bytes_ = quota_bytes; }

    /// What the quota counts, as of the last `enforce_quota`.
    uint64_t used_bytes() const { return finished_bytes_ + open_bytes_; }

    /// As of the last `enforce_quota`, and without `unrecorded_jvms`.
    const exporting::Storage& storage() const { return storage_; }

private:
    enum class Worth : uint8_t { kRoutine, kCleanExit, kDeath, kDeathForMemory };

    /// Sorts in the order of removal.
    struct Finished {
        Worth worth;
        std::chrono::system_clock::time_point end;
        std::string name;
        uint64_t bytes;
        std::pair<uint32_t, std::string> jvm;  // its pid and service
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
    void look_at_disk();
    void shrink_to(uint64_t limit_bytes, Clock::time_point deadline);
    std::set<Finished>::iterator give_up(std::set<Finished>::iterator file, std::string_view reason);

    std::string dir_;
    uint64_t quota_bytes_;
    Fd directory_, lock_;
    std::map<std::string, Open> open_;  // by path
    std::set<Finished> finished_;
    uint64_t finished_bytes_ = 0, open_bytes_ = 0;
    DiskShare disk_share_;
    exporting::Storage storage_;
    int64_t known_change_ns_ = 0;  // the directory's time after our own last change to it
};

}  // namespace heapsnoop::fleet
