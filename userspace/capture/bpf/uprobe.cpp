#include "capture/bpf/uprobe.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "bpf/protocol.h"
#include "target/process/kernel_text.h"
#include "util/error.h"

namespace heapsnoop::capture {
namespace {

constexpr std::pair<const char*, hs_probe> kProbes[] = {
    {"alloc", HS_PROBE_ALLOC}, {"frame", HS_PROBE_FRAME}, {"pause", HS_PROBE_PAUSE}, {"gc", HS_PROBE_GC},
    {"free", HS_PROBE_BATCH},  {"move", HS_PROBE_BATCH},  {"watch", HS_PROBE_BATCH},
};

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
        const bpf_insn return_zero[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}};
        const bpf_prog_load_opts options{.sz = sizeof options, .expected_attach_type = kUprobeMulti};
        const Fd program(bpf_prog_load(BPF_PROG_TYPE_KPROBE, nullptr, "GPL", return_zero, 2, &options));
        const auto error_for = [&](pid_t pid) { return link_all(program.get(), "/", {0}, {0}, pid) ? 0 : errno; };
        return program && error_for(0) == EBADF && error_for(-1) == EINVAL;
    }();
    return answer;
}

Fd link_one(int program_fd, const char* path, uint64_t offset, uint64_t cookie, pid_t pid) {
    const auto type = target::read_kernel_file(-1, "/sys/bus/event_source/devices/uprobe/type");
    perf_event_attr attributes{.type = static_cast<uint32_t>(target::leading_number(type.value_or("")).value_or(0)),
                               .size = sizeof attributes};
    attributes.uprobe_path = reinterpret_cast<uintptr_t>(path);
    attributes.probe_offset = offset;
    const Fd event(static_cast<int>(syscall(SYS_perf_event_open, &attributes, pid, -1, -1, PERF_FLAG_FD_CLOEXEC)));
    bpf_link_create_opts options{.sz = sizeof options};
    options.perf_event.bpf_cookie = cookie;
    return Fd(event ? bpf_link_create(program_fd, event.get(), BPF_PERF_EVENT, &options) : -1);
}

}  // namespace

void prepare_for_probes(bpf_program* program) {
    if (can_link_all()) bpf_program__set_expected_attach_type(program, kUprobeMulti);
}

std::vector<Fd> attach_probes(const target::Helper& helper, int program_fd, uint32_t jvm_index) {
    const uint64_t site = probe_site();
    std::vector<uint64_t> offsets, cookies;
    for (const auto& [name, probe] : kProbes) {
        offsets.push_back(helper.file_offset(fmt::format("heapsnoop_probe_{}", name)) + site);
        cookies.push_back(uint64_t{probe} << 32 | jvm_index);
    }
    const std::string path = helper.probe_path();
    const pid_t pid = helper.process().pid();
    std::vector<Fd> links;
    const auto keep = [&](Fd link) {
        if (!link)
            throw Error("the kernel refused a uprobe in process {} ({}); run `heapsnoop doctor {}`", pid, errno_text(),
                        pid);
        links.push_back(std::move(link));
    };
    if (can_link_all()) {
        keep(link_all(program_fd, path.c_str(), offsets, cookies, pid));
    } else {
        for (size_t i = 0; i < offsets.size(); i++)
            keep(link_one(program_fd, path.c_str(), offsets[i], cookies[i], pid));
    }
    return links;
}

}  // namespace heapsnoop::capture
