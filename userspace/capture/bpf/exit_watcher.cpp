#include "capture/bpf/exit_watcher.h"

#include <basic_exits.skel.h>
#include <bpf/bpf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "bpf/exits_loader.h"
#include "capture/bpf/loading.h"

namespace heapsnoop::capture {

ExitWatcher::ExitWatcher(bool is_basic) {
    const auto keep = [](void* context, int exits, int traced, int link) {
        const auto copy = [](int fd) { return Fd(fcntl(fd, F_DUPFD_CLOEXEC, 0)); };
        auto& self = *static_cast<ExitWatcher*>(context);
        self.exits_ = copy(exits);
        self.traced_ = copy(traced);
        self.link_ = copy(link);
    };
    if (!is_basic) {
        hs_attach_to_exits(keep, this);
    } else if (const auto basic = load_skeleton<basic_exits_bpf>([](basic_exits_bpf& /*as_it_is*/) {});
               basic && basic_exits_bpf::attach(basic.get()) == 0) {
        keep(this, bpf_map__fd(basic->maps.exits), -1, bpf_link__fd(basic->links.on_exit));
    }
}

void ExitWatcher::watch(uint32_t index, const target::Process& process) const {
    constexpr int kKernelMinorBits = 20;  // inside the kernel a device has another number
    if (!works()) return;
    struct stat pid_namespace {};
    fstatat(process.directory(), "ns/pid", &pid_namespace, 0);
    const hs_exit pending{
        .ns_pid = static_cast<uint32_t>(process.ns_pid()),
        .ns_device = uint64_t{major(pid_namespace.st_dev)} << kKernelMinorBits | minor(pid_namespace.st_dev),
        .ns_inode = pid_namespace.st_ino};
    bpf_map_update_elem(exits_.get(), &index, &pending, BPF_ANY);
    const int pidfd = process.pidfd();
    if (traced_) bpf_map_update_elem(traced_.get(), &pidfd, &index, BPF_ANY);
}

std::optional<hs_exit> ExitWatcher::exit(uint32_t index) const {
    hs_exit exit{};
    if (works()) bpf_map_lookup_elem(exits_.get(), &index, &exit);
    return exit.seen != 0 ? std::optional(exit) : std::nullopt;
}

}  // namespace heapsnoop::capture
