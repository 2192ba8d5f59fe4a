#include "target/locked_memory.h"

#include <bpf/bpf.h>
#include <sys/resource.h>

#include <cerrno>

#include "util/fd.h"

namespace heapsnoop::target {
namespace {

rlimit locked_memory_limit() {
    rlimit limit{};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    return limit;
}

bool set_locked_memory_limit(rlimit limit) { return setrlimit(RLIMIT_MEMLOCK, &limit) == 0; }

const rlimit kInheritedLockedMemory = locked_memory_limit();

/// An empty request for BTF tells whether it is something else that forbids all eBPF.
bool maps_count_as_locked() {
    set_locked_memory_limit({0, kInheritedLockedMemory.rlim_max});
    const Fd map(bpf_map_create(BPF_MAP_TYPE_ARRAY, nullptr, sizeof(uint32_t), 1, 1, nullptr));
    const bool counts = !map && errno == EPERM && bpf_btf_load(nullptr, 0, nullptr) != -EPERM;
    restore_locked_memory_limit();
    return counts;
}

}  // namespace

std::optional<uint64_t> lift_locked_memory_limit() {
    static const auto limit_bytes = []() -> std::optional<uint64_t> {
        libbpf_set_memlock_rlim(0);  // it would try for no limit at all, and otherwise leave the soft one
        if (!maps_count_as_locked()) return std::nullopt;
        if (!set_locked_memory_limit({RLIM_INFINITY, RLIM_INFINITY}))
            set_locked_memory_limit({kInheritedLockedMemory.rlim_max, kInheritedLockedMemory.rlim_max});
        return locked_memory_limit().rlim_cur;
    }();
    return limit_bytes;
}

void restore_locked_memory_limit() { set_locked_memory_limit(kInheritedLockedMemory); }

}  // namespace heapsnoop::target
