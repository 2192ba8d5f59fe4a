#include "fleet/store/store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <csignal>
#include <filesystem>
#include <utility>

#include "target/process/process.h"
#include "util/log.h"
#include "util/units.h"

namespace heapsnoop::fleet {
namespace {

using namespace std::chrono_literals;
using std::chrono::system_clock;

constexpr uint64_t kBlockBytes = 4096;

/// Whole blocks, and one for the info file, so that many small files cannot outgrow the quota on the disk.
uint64_t charge_bytes(uint64_t size_bytes) { return ((size_bytes + kBlockBytes - 1) / kBlockBytes + 1) * kBlockBytes; }

Fd open_private_directory(const std::string& dir) {
    std::error_code error;
    std::filesystem::create_directories(dir, error);
    if (error) throw Error("cannot make the directory {}: {}; choose another with --dir", dir, error.message());
    Fd directory(open(dir.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    struct stat status {};
    if (!directory || fstat(directory.get(), &status) != 0) {
        throw Error("cannot open the directory {}: {}; choose another with --dir", dir, errno_text());
    }
    // A directory with something in it, or one like /tmp, serves others too and keeps its mode.
    const bool is_mine = status.st_uid == geteuid();
    const bool is_unused = is_mine && (status.st_mode & S_ISVTX) == 0 && std::filesystem::is_empty(dir, error);
    if (is_unused && fchmod(directory.get(), S_IRWXU) == 0) return directory;
    if (!is_mine || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
        throw Error("other users can change {0}; give --dir a new directory, such as {0}/heapsnoop", dir);
    }
    return directory;
}

Fd create_private_file(const Fd& directory, const std::string& name) {
    return Fd(openat(directory.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
}

Fd lock_directory(const std::string& dir, const Fd& directory) {
    Fd lock(openat(directory.get(), ".heapsnoop-lock", O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
    if (lock && try_lock(lock.get())) return lock;
    if (lock && errno == EAGAIN) {
        throw Error("another heapsnoop daemon is using {}; stop it, or give this one another --dir", dir);
    }
    throw Error("cannot write in {}: {}; choose another directory with --dir", dir, errno_text());
}

/// A younger process has only inherited the pid.
bool jvm_still_runs(const StoreEntry& entry) {
    try {
        const std::chrono::duration<double> age(target::Process(static_cast<pid_t>(entry.labels.pid)).age_seconds());
        return age + 1s >= system_clock::now() - entry.start;
    } catch (const Error&) {
        return false;
    }
}

bool append(const Fd& file, std::string_view line) {
    errno = ENOSPC;  // which a short write does not set
    return write(file.get(), line.data(), line.size()) == std::ssize(line);
}

}  // namespace

Store::Store(const std::string& dir, uint64_t quota_bytes)
    : dir_(dir),
      quota_bytes_(quota_bytes),
      directory_(open_private_directory(dir)),
      lock_(lock_directory(dir, directory_)) {
    std::map<uint32_t, const StoreEntry*> newest;  // by pid
    const auto entries = list_store(dir_);
    for (const auto& entry : entries) newest[entry.labels.pid] = &entry;
    for (const auto& entry : entries) {
        // What killed the daemon, such as a host out of memory, may have killed the JVM too.
        const bool died_unseen = !entry.ending && newest[entry.labels.pid] == &entry && !jvm_still_runs(entry);
        keep(entry, died_unseen ? Worth::kDeath : worth_of(entry.ending));
    }
}

OutputFile Store::create(const exporting::Labels& labels) {
    forget_removed();
    Open open{{.labels = labels, .start = system_clock::now()}};
    StoreEntry& entry = open.entry;
    for (;; entry.start += 1ms) {
        entry.name = entry_name(labels, entry.start);
        if (size_of(entry.name)) continue;
        open.info = create_private_file(directory_, entry.name + kInfoSuffix);
        if (open.info || errno != EEXIST) break;
    }
    const bool has_info = open.info && try_lock(open.info.get()) && append(open.info, start_line(entry));
    Fd recording = has_info ? create_private_file(directory_, entry.name + kRecordingSuffix) : Fd();
    if (!recording) {
        const char* cause = errno_text();
        remove(entry.name);
        throw Error("cannot start a recording in {}: {}; make room there, or choose another directory", dir_, cause);
    }
    OutputFile file(dir_ + '/' + entry.name + kRecordingSuffix, std::move(recording));
    open_.emplace(file.path(), std::move(open));
    known_change_ns_ = directory_change_ns();
    return file;
}

void Store::finished(const std::string& path, const std::optional<events::End>& ending) {
    const auto node = open_.extract(path);
    if (!node) return;
    StoreEntry& entry = node.mapped().entry;
    entry.end = system_clock::now();
    entry.ending = ending;
    entry.bytes = size_of(entry.name).value_or(0);
    append(node.mapped().info, end_line(entry));  // it fits the block that the file has, even on a full disk
    keep(entry, worth_of(ending));
}

bool Store::is_full(const std::string& path, uint64_t rotate_bytes) const {
    const auto size = size_of(open_.at(path).entry.name);
    return !size || *size >= std::min<uint64_t>(rotate_bytes, quota_bytes_ / 2 / open_.size());
}

void Store::enforce_quota() {
    forget_removed();
    open_bytes_ = 0;
    for (const auto& [path, open] : open_) open_bytes_ += charge_bytes(size_of(open.entry.name).value_or(0));
    look_at_disk();
    const auto deadline = Clock::now() + 50ms;  // the next call goes on, after a quota was cut by much
    while (used_bytes() > quota_bytes_ && !finished_.empty() && Clock::now() < deadline) {
        give_up(finished_.begin(), "to stay within the quota");
        storage_.removed_for_quota++;
    }
    if (const auto limit_bytes = disk_share_.limit_bytes(); limit_bytes && used_bytes() > *limit_bytes) {
        shrink_to(*limit_bytes, deadline);
    }
    storage_.used_bytes = used_bytes();
}

void Store::shrink_to(uint64_t limit_bytes, Clock::time_point deadline) {
    constexpr std::string_view kReason = "to make room for newer recordings on a disk that is nearly full";
    std::map<decltype(Finished::jvm), system_clock::time_point> newest;
    for (const Finished& file : finished_) newest[file.jvm] = std::max(newest[file.jvm], file.end);
    auto file = finished_.begin();
    while (file != finished_.end() && file->worth == Worth::kRoutine && used_bytes() > limit_bytes &&
           Clock::now() < deadline) {
        if (file->end == newest[file->jvm]) {
            ++file;
            continue;
        }
        file = give_up(file, kReason);
        storage_.removed_for_disk++;
    }
    // A stream of short JVMs leaves nothing but last files.
    while (!finished_.empty() && used_bytes() > disk_share_.hard_limit_bytes() && Clock::now() < deadline) {
        give_up(finished_.begin(), kReason);
        storage_.removed_for_disk++;
    }
}

std::set<Store::Finished>::iterator Store::give_up(std::set<Finished>::iterator file, std::string_view reason) {
    remove(file->name);
    log_line("removed {}/{}{} {}", dir_, file->name, kRecordingSuffix, reason);
    finished_bytes_ -= file->bytes;
    known_change_ns_ = directory_change_ns();
    return finished_.erase(file);
}

// A stream of batch jobs or deployments must not push out the one JVM that was killed.
Store::Worth Store::worth_of(const std::optional<events::End>& ending) {
    using enum events::Ending;
    if (!ending || ending->ending == kRotated || ending->ending == kInterrupted || ending->ending == kDuration) {
        return Worth::kRoutine;
    }
    if (ending->ending == kKilledForMemory || ending->ending == kOutOfMemoryExit) return Worth::kDeathForMemory;
    // A JVM that is asked to stop exits with 128 plus the signal.
    const uint32_t code = ending->code;
    const bool is_orderly = code == 0 || code == 128 + SIGTERM || code == 128 + SIGINT || code == 128 + SIGHUP;
    return ending->ending == kExited && is_orderly ? Worth::kCleanExit : Worth::kDeath;
}

void Store::keep(const StoreEntry& entry, Worth worth) {
    if (entry.bytes == 0) return remove(entry.name);
    finished_.insert(
        {worth, entry.end, entry.name, charge_bytes(entry.bytes), {entry.labels.pid, entry.labels.service}});
    finished_bytes_ += charge_bytes(entry.bytes);
}

// The info file goes last, since a recording without one is no longer the daemon's.
void Store::remove(const std::string& name) const {
    for (const char* suffix : {kRecordingSuffix, kInfoSuffix}) unlinkat(directory_.get(), (name + suffix).c_str(), 0);
}

std::optional<uint64_t> Store::size_of(const std::string& name) const {
    struct stat status {};
    if (fstatat(directory_.get(), (name + kRecordingSuffix).c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return {};
    return status.st_size;
}

int64_t Store::directory_change_ns() const {
    struct stat status {};
    fstat(directory_.get(), &status);
    return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

// Files that someone has moved or removed no longer count, or others would go in their place.
void Store::forget_removed() {
    if (directory_change_ns() == known_change_ns_) return;
    std::erase_if(finished_, [&](const Finished& file) {
        if (size_of(file.name) || errno != ENOENT) return false;
        remove(file.name);
        finished_bytes_ -= file.bytes;
        return true;
    });
    known_change_ns_ = directory_change_ns();
}

void Store::look_at_disk() {
    struct statvfs disk {};
    if (fstatvfs(directory_.get(), &disk) != 0) return;
    storage_.disk_free_bytes = disk.f_bavail * disk.f_frsize;
    disk_share_.observe(used_bytes(), storage_.disk_free_bytes, disk.f_blocks * disk.f_frsize);
    const bool is_short = disk_share_.limit_bytes().has_value();
    if (std::exchange(storage_.is_disk_short, is_short) == is_short) return;
    if (is_short) {
        log_line("the disk of {} has only {} free, so the recordings stop growing; make room there", dir_,
                 format_bytes(storage_.disk_free_bytes));
    } else {
        log_line("the disk of {} has room again", dir_);
    }
}

}  // namespace heapsnoop::fleet
