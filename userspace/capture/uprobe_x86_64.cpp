#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "bpf/protocol.h"
#include "capture/uprobe.h"
#include "target/kernel_text.h"
#include "util/error.h"

namespace heapsnoop::capture {
namespace {

/// Called from outside its trampoline, the `uprobe` system call fails with EPROTO on kernels that turn a probed
/// ten-byte nop into a call. Others refuse that site, or trap on it.
bool kernel_calls_from_nop10() {
    constexpr long kUprobeSyscall = 336;
    return syscall(kUprobeSyscall) < 0 && errno == EPROTO;
}

uint32_t uprobe_event_type() {
    const auto text = target::read_kernel_file(-1, "/sys/bus/event_source/devices/uprobe/type");
    return static_cast<uint32_t>(target::leading_number(text.value_or("")).value_or(0));
}

}  // namespace

Fd attach_uprobe(const target::Helper& helper, std::string_view probe, int program_fd, uint64_t cookie) {
    static const uint32_t type = uprobe_event_type();
    static const uint64_t site = kernel_calls_from_nop10() ? HS_SITE_NOP10 : HS_SITE_NOP1;
    const std::string path = helper.probe_path();
    perf_event_attr attributes{.type = type, .size = sizeof attributes};
    attributes.uprobe_path = reinterpret_cast<uintptr_t>(path.c_str());
    attributes.probe_offset = helper.file_offset(fmt::format("heapsnoop_probe_{}", probe)) + site;
    const pid_t pid = helper.process().pid();
    const Fd event(static_cast<int>(syscall(SYS_perf_event_open, &attributes, pid, -1, -1, PERF_FLAG_FD_CLOEXEC)));

    bpf_link_create_opts options{.sz = sizeof options};
    options.perf_event.bpf_cookie = cookie;
    Fd link(event ? bpf_link_create(program_fd, event.get(), BPF_PERF_EVENT, &options) : -1);
    if (!link) {
        throw Error("the kernel refused a uprobe in process {} ({}); run `heapsnoop doctor {}`", pid, errno_text(),
                    pid);
    }
    return link;
}

}  // namespace heapsnoop::capture
