#include "capture/bpf/uprobe.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "target/privileges.h"
#include "target/process/kernel_text.h"
#include "target/process/restrictions.h"
#include "util/error.h"

namespace heapsnoop::capture {
namespace {

// BPF_TRACE_UPROBE_MULTI and its part of bpf_attr are newer than Debian 12's headers and libbpf.
constexpr auto kUprobeMulti = static_cast<bpf_attach_type>(48);
struct MultiLink {
    int32_t program_fd, target_fd;
    uint32_t attach_type, link_flags;
    const char* path;
    const uint64_t *offsets, *semaphores, *cookies;
    uint32_t count, flags;
    int32_t pid, padding;
};

Fd link_all(int program_fd, const char* path, const std::vector<uint64_t>& offsets,
            const std::vector<uint64_t>& cookies, pid_t pid) {
    const MultiLink link{program_fd,
                         0,
                         kUprobeMulti,
                         0,
                         path,
                         offsets.data(),
                         nullptr,
                         cookies.data(),
                         static_cast<uint32_t>(offsets.size()),
                         0,
                         pid,
                         0};
    return Fd(static_cast<int>(syscall(SYS_bpf, BPF_LINK_CREATE, &link, sizeof link)));
}

/// One link for all probes is cheaper to fire, and seven times quicker to detach. Linux 6.6 has it, but fired it for
/// one thread only until commit 46ba0e49b642, which came with the refusal of negative pids.
bool can_link_all() {
    static const bool answer = [] {
        const Fd program = target::load_idle_uprobe_program(kUprobeMulti, 0);
        const auto error_for = [&](pid_t pid) { return link_all(program.get(), "/", {0}, {0}, pid) ? 0 : errno; };
        return program && error_for(0) == EBADF && error_for(-1) == EINVAL;
    }();
    return answer;
}

void require_attached(bool condition, pid_t pid) {
    if (condition) return;
    const int error = errno;
    throw Error("the kernel refused a uprobe in process {} ({}); {}", pid, std::strerror(error),
                error == EPERM || error == EACCES ? target::remedy_for_denial(error)
                                                  : fmt::format("run `heapsnoop doctor {}`", pid));
}

Fd open_uprobe_event(const ProbedFile& file, uint64_t offset) {
    const auto type = target::read_kernel_file(-1, "/sys/bus/event_source/devices/uprobe/type");
    perf_event_attr attributes{.type = static_cast<uint32_t>(target::leading_number(type.value_or("")).value_or(0)),
                               .size = sizeof attributes};
    attributes.uprobe_path = reinterpret_cast<uintptr_t>(file.path.c_str());
    attributes.probe_offset = offset;
    Fd event(static_cast<int>(syscall(SYS_perf_event_open, &attributes, file.pid, -1, -1, PERF_FLAG_FD_CLOEXEC)));
    require_attached(static_cast<bool>(event), file.pid);
    return event;
}

}  // namespace

void prepare_for_uprobes(bpf_program* program) {
    if (can_link_all()) {
        bpf_program__set_expected_attach_type(program, kUprobeMulti);
    } else {
        target::require_system_call(target::SystemCall::kPerfEventOpen);
    }
}

std::vector<Fd> attach_with_cookies(const ProbedFile& file, std::span<const Uprobe> uprobes, int program_fd) {
    std::vector<Fd> links;
    const auto keep = [&](Fd link) {
        require_attached(static_cast<bool>(link), file.pid);
        links.push_back(std::move(link));
    };
    if (can_link_all()) {
        std::vector<uint64_t> offsets, cookies;
        for (const auto& [offset, cookie] : uprobes) {
            offsets.push_back(offset);
            cookies.push_back(cookie);
        }
        keep(link_all(program_fd, file.path.c_str(), offsets, cookies, file.pid));
        return links;
    }
    for (const auto& [offset, cookie] : uprobes) {
        const Fd event = open_uprobe_event(file, offset);
        bpf_link_create_opts options{.sz = sizeof options};
        options.perf_event.bpf_cookie = cookie;
        keep(Fd(bpf_link_create(program_fd, event.get(), BPF_PERF_EVENT, &options)));
    }
    return links;
}

Fd attach_without_cookie(const ProbedFile& file, uint64_t offset, int program_fd) {
    Fd event = open_uprobe_event(file, offset);
    require_attached(ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, program_fd) == 0, file.pid);
    return event;
}

}  // namespace heapsnoop::capture
