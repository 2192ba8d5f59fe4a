#include "target/privileges.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include <array>

#include "target/process/kernel_text.h"
#include "util/error.h"
#include "util/fd.h"
#include "util/text.h"

namespace heapsnoop::target {
namespace {

Requirement check_kernel() {
    constexpr std::pair<uint64_t, uint64_t> kOldest{6, 1};
    utsname system{};
    uname(&system);
    const std::string_view release = system.release;
    const std::pair version{leading_number(release).value_or(0),
                            leading_number(release.substr(release.find('.') + 1)).value_or(0)};
    if (version >= kOldest) return {"kernel", fmt::format("Linux {}", release)};
    return {"kernel", "", fmt::format("Linux {} is too old for heapsnoop; use Linux 6.1 or later", release)};
}

Requirement check_capabilities() {
    constexpr std::array<std::pair<int, const char*>, 2> kNeeded{
        {{CAP_SYS_ADMIN, "CAP_SYS_ADMIN"}, {CAP_SYS_PTRACE, "CAP_SYS_PTRACE"}}};
    const uint64_t held = number_after(read_kernel_file(AT_FDCWD, "/proc/self/status").value_or(""), "CapEff:", 16);
    std::vector<std::string> missing;
    for (const auto& [bit, name] : kNeeded) {
        if (!(held >> bit & 1)) missing.emplace_back(name);
    }
    if (missing.empty()) return {"privileges", "CAP_SYS_ADMIN and CAP_SYS_PTRACE"};
    if (geteuid() != 0) return {"privileges", "", "tracing needs root; run heapsnoop with sudo"};
    return {"privileges", "",
            fmt::format("heapsnoop runs as root but lacks {}; in a container, add that or run it privileged",
                        join(missing, " and "))};
}

/// Loads a sleepable uprobe program that does nothing, and attaches it nowhere.
Requirement check_bpf() {
    const std::array<bpf_insn, 2> program{{{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}}};
    bpf_attr request;
    std::memset(&request, 0, sizeof request);
    request.prog_type = BPF_PROG_TYPE_KPROBE;
    request.prog_flags = BPF_F_SLEEPABLE;
    request.insn_cnt = program.size();
    request.insns = reinterpret_cast<uint64_t>(program.data());
    request.license = reinterpret_cast<uint64_t>("GPL");
    const Fd loaded(static_cast<int>(syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request)));
    if (loaded) return {"eBPF", "sleepable uprobe programs load"};
    const char* remedy = errno == EPERM || errno == EACCES
                             ? "run heapsnoop as the host's root, outside any user namespace or seccomp filter"
                             : "use a kernel built with CONFIG_BPF_SYSCALL and CONFIG_BPF_EVENTS";
    return {"eBPF", "", fmt::format("the kernel refuses eBPF programs ({}); {}", errno_text(), remedy)};
}

Requirement check_uprobes() {
    if (access("/sys/bus/event_source/devices/uprobe/type", R_OK) == 0) return {"uprobes", "available"};
    return {"uprobes", "", "the kernel offers no uprobes; mount /sys, or use a kernel built with CONFIG_UPROBE_EVENTS"};
}

}  // namespace

std::vector<Requirement> check_tracing_requirements() {
    std::vector<Requirement> requirements{check_kernel(), check_uprobes(), check_capabilities()};
    if (!requirements.back().problem) requirements.push_back(check_bpf());
    return requirements;
}

void require_tracing_privileges() {
    for (const auto& requirement : check_tracing_requirements()) {
        if (requirement.problem) throw Error("{}", *requirement.problem);
    }
}

}  // namespace heapsnoop::target
