#include "capture/bpf/exit_watcher.h"

#include <basic_exits.skel.h>
#include <bpf/bpf.h>
#include <exits.skel.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

namespace heapsnoop::capture {
namespace {

template <typename Skeleton>
BpfObject attach_to_exits() {
    const auto skeleton = load_skeleton<Skeleton>([](Skeleton& /*as_it_is*/) {});
    return skeleton && Skeleton::attach(skeleton.get()) == 0 ? object_of(skeleton) : nullptr;
}

}  // namespace

ExitWatcher::ExitWatcher(bool is_basic)
    : is_basic_(is_basic), object_(is_basic ? attach_to_exits<basic_exits_bpf>() : attach_to_exits<exits_bpf>()) {}

void ExitWatcher::watch(uint32_t index, const target::Process& process) const {
    constexpr int kKernelMinorBits = 20;  // inside the kernel a device has another number
    if (!works()) return;
    struct stat pid_namespace {};
    fstatat(process.directory(), "ns/pid", &pid_namespace, 0);
    const hs_exit pending{
        .ns_pid = static_cast<uint32_t>(process.ns_pid()),
        .ns_device = uint64_t{major(pid_namespace.st_dev)} << kKernelMinorBits | minor(pid_namespace.st_dev),
        .ns_inode = pid_namespace.st_ino};
    bpf_map_update_elem(map_fd(object_, "exits"), &index, &pending, BPF_ANY);
    const int pidfd = process.pidfd();
    if (!is_basic_) bpf_map_update_elem(map_fd(object_, "traced"), &pidfd, &index, BPF_ANY);
}

std::optional<hs_exit> ExitWatcher::exit(uint32_t index) const {
    hs_exit exit{};
    if (works()) bpf_map_lookup_elem(map_fd(object_, "exits"), &index, &exit);
    return exit.seen != 0 ? std::optional(exit) : std::nullopt;
}

}  // namespace heapsnoop::capture
