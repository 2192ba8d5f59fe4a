#include "target/process/cgroup.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include <algorithm>
#include <thread>

#include "target/process/kernel_text.h"

namespace heapsnoop::target {
namespace {

constexpr uint64_t kNoLimitBytes = uint64_t{1} << 62;  // v1 shows no limit as nearly 2^63
constexpr size_t kMaxDepth = 32;

bool lists_memory(std::string_view commas) { return std::ranges::count(split(commas, ","), "memory") > 0; }

/// Lines are "ID:CONTROLLERS:PATH". Where both versions are mounted, the one that lists the controller has it.
std::optional<std::string_view> find_path(std::string_view cgroups, bool is_v2) {
    for (auto line : split(cgroups, "\n")) {
        line.remove_prefix(line.find(':') + 1);
        const auto controllers = line.substr(0, line.find(':'));
        if (is_v2 ? controllers.empty() : lists_memory(controllers)) return line.substr(line.find(':') + 1);
    }
    return std::nullopt;
}

/// A container can mount anything over the files of its cgroup, so no mount is crossed.
Fd open_below(const Fd& directory, const char* name, uint64_t flags) {
    open_how how{.flags = flags | O_CLOEXEC, .resolve = RESOLVE_BENEATH | RESOLVE_NO_XDEV};
    return Fd(static_cast<int>(syscall(SYS_openat2, directory.get(), name, &how, sizeof how)));
}

std::string read_below(const Fd& directory, const char* name) {
    const Fd file = open_below(directory, name, O_PATH);
    return file ? read_kernel_file(AT_FDCWD, descriptor_path(file).c_str()).value_or("") : "";
}

}  // namespace

std::optional<CgroupLocation> CgroupLocation::find(std::string_view cgroups, std::string_view mountinfo) {
    const bool is_v2 = !find_path(cgroups, false);
    const auto path = find_path(cgroups, is_v2);
    if (!path) return std::nullopt;
    const auto steps = split(*path, "/");
    for (const auto line : split(mountinfo, "\n")) {
        const auto words = split(line, " ");  // id, parent, device, root, mount point, ..., type, source, options
        if (words.size() < 10) continue;
        const auto type = words[words.size() - 3];
        if (is_v2 ? type != "cgroup2" : type != "cgroup" || !lists_memory(words.back())) continue;
        const auto root = split(words[3], "/");
        const auto [unmatched, below] = std::ranges::mismatch(root, steps);
        if (unmatched != root.end() || std::find(below, steps.end(), "..") != steps.end()) continue;
        return CgroupLocation{is_v2, std::string(words[4]), {below, steps.end()}};
    }
    return std::nullopt;
}

MemoryCgroup::MemoryCgroup(const Process& process) {
    const std::string cgroups = process.file("cgroup");
    const auto ours = CgroupLocation::find(cgroups, read_kernel_file(AT_FDCWD, "/proc/self/mountinfo").value_or(""));
    if (ours && open(Fd(::open(ours->mount_point.c_str(), O_PATH | O_CLOEXEC)), *ours)) return;
    // From inside a container heapsnoop sees only its own cgroup, but the process has its own mounted too.
    std::optional<CgroupLocation> theirs;
    std::thread([&] {
        setns(process.pidfd(), CLONE_NEWCGROUP);  // both files show paths from the reader's cgroup namespace
        theirs = CgroupLocation::find(process.file("cgroup"), process.file("mountinfo"));
    }).join();
    if (theirs) open(process.open_directory(theirs->mount_point), *theirs);
}

bool MemoryCgroup::open(Fd mount_point, const CgroupLocation& location) {
    struct statfs about {};
    if (fstatfs(mount_point.get(), &about) != 0 || location.descent.size() > kMaxDepth ||
        about.f_type != (location.is_v2 ? CGROUP2_SUPER_MAGIC : CGROUP_SUPER_MAGIC)) {
        return false;
    }
    std::vector<Fd> levels;
    levels.push_back(std::move(mount_point));
    for (const auto& name : location.descent) levels.push_back(open_below(levels.back(), name.c_str(), O_PATH));
    if (!levels.back()) return false;
    is_v2_ = location.is_v2;
    levels_ = std::move(levels);
    return true;
}

std::optional<uint64_t> MemoryCgroup::used_bytes(const Fd& level) const {
    return leading_number(read_below(level, is_v2_ ? "memory.current" : "memory.usage_in_bytes"));
}

uint64_t MemoryCgroup::limit_bytes(const Fd& level) const {
    const auto limit = leading_number(read_below(level, is_v2_ ? "memory.max" : "memory.limit_in_bytes"));
    return std::min(limit.value_or(kNoLimitBytes), kNoLimitBytes);
}

void MemoryCgroup::fill(events::Gauges& gauges) const {
    uint64_t tightest_bytes = kNoLimitBytes;
    for (const Fd& level : levels_) {
        // With v2 the controller may stop above the process's own cgroup. The deepest level that has it counts.
        const auto used = used_bytes(level);
        if (!used) continue;
        if (const uint64_t limit = limit_bytes(level); limit <= tightest_bytes) {
            tightest_bytes = limit;
            gauges.cgroup_used_bytes = *used;
            gauges.cgroup_limit_bytes = limit < kNoLimitBytes ? limit : 0;
        }
        if (is_v2_ || &level == &levels_.back()) {
            gauges.cgroup_oom_kills =
                number_after(read_below(level, is_v2_ ? "memory.events" : "memory.oom_control"), "oom_kill");
        }
    }
}

std::optional<uint64_t> MemoryCgroup::spare_bytes() const {
    std::optional<uint64_t> least_bytes;
    for (const Fd& level : levels_) {
        const auto used = used_bytes(level);
        const uint64_t limit = limit_bytes(level);
        if (!used || limit == kNoLimitBytes) continue;
        const uint64_t cache =
            number_after(read_below(level, "memory.stat"), is_v2_ ? "inactive_file" : "total_inactive_file");
        const uint64_t spare = limit - std::min(limit, *used - std::min(*used, cache));
        least_bytes = std::min(spare, least_bytes.value_or(spare));
    }
    return least_bytes;
}

}  // namespace heapsnoop::target
