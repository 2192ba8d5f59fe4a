#include "target/privileges.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/utsname.h>

#include <array>

#include "target/locked_memory.h"
#include "target/process/kernel_text.h"
#include "target/process/restrictions.h"
#include "util/error.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::target {
namespace {

constexpr const char* kLockedMemoryRemedy =
    "lift that with `ulimit -l unlimited`, LimitMEMLOCK=infinity or CAP_SYS_RESOURCE";

/// Vendors backport features, so the version decides nothing.
Requirement name_kernel() {
    utsname system{};
    uname(&system);
    return {"kernel", fmt::format("Linux {}", system.release)};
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

bool is_in_user_namespace() {
    const auto map = read_kernel_file(AT_FDCWD, "/proc/self/uid_map");
    return map && split(*map, " \n") != std::vector<std::string_view>{"0", "0", "4294967295"};
}

Requirement check_bpf() {
    const auto problem = [](std::string text) { return Requirement{"eBPF", "", std::move(text)}; };
    if (is_in_user_namespace()) {
        return problem("the kernel refuses eBPF programs from a user namespace; run heapsnoop as the host's root");
    }
    if (const auto refusal = refusal_of(SystemCall::kBpf)) return problem(*refusal);
    lift_locked_memory_limit();
    const bool loads = static_cast<bool>(load_idle_uprobe_program(0, 0));
    if (loads && Fd(bpf_map_create(BPF_MAP_TYPE_RINGBUF, nullptr, 0, 0, getpagesize(), nullptr)))
        return {"eBPF", "uprobe programs and ring buffers"};
    const int error = errno;
    if (error == EPERM || error == EACCES) {
        return problem(
            fmt::format("the kernel refuses eBPF programs ({}); {}", std::strerror(error), remedy_for_denial(error)));
    }
    return problem(fmt::format("the kernel has no eBPF {} ({}); use Linux 5.10 or later, built with CONFIG_BPF_EVENTS",
                               loads ? "ring buffers" : "programs for uprobes", std::strerror(error)));
}

/// In its confidentiality mode, lockdown takes bpf_probe_read_kernel away. libbpf then has the programs call
/// bpf_probe_read, which is gone too. The mode itself is in securityfs, which containers lack.
bool is_locked_down() {
    const bpf_insn read_kernel[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_X, .dst_reg = BPF_REG_1, .src_reg = BPF_REG_10},
                                    {.code = BPF_ALU64 | BPF_ADD, .dst_reg = BPF_REG_1, .imm = -8},
                                    {.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_2, .imm = 8},
                                    {.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_3},
                                    {.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_probe_read_kernel},
                                    {.code = BPF_JMP | BPF_EXIT}};
    const Fd program(bpf_prog_load(BPF_PROG_TYPE_KPROBE, nullptr, "GPL", read_kernel, std::size(read_kernel), nullptr));
    return !program && errno == EINVAL;
}

/// Those for eBPF are tried with the programs, since only some kernels need perf_event_open.
void check_system_calls(std::vector<Requirement>& requirements) {
    for (const SystemCall call :
         {SystemCall::kPidfdOpen, SystemCall::kPidfdGetfd, SystemCall::kPidfdSendSignal, SystemCall::kOpenat2}) {
        if (const auto refusal = refusal_of(call))
            requirements.push_back({has_seccomp_filter() ? "seccomp" : "kernel", "", refusal});
    }
}

void check_locked_memory(std::vector<Requirement>& requirements) {
    const auto limit_bytes = lift_locked_memory_limit();
    if (!limit_bytes) return;
    if (*limit_bytes == UINT64_MAX) {
        requirements.push_back({"memlock", "eBPF maps count as locked memory, and heapsnoop can lift that limit"});
        return;
    }
    requirements.push_back({"memlock",
                            fmt::format("all of root's eBPF maps must fit into {} of locked memory, and each recording "
                                        "takes about 6 MiB; {}",
                                        format_bytes(*limit_bytes), kLockedMemoryRemedy),
                            std::nullopt, true});
}

Requirement check_uprobes() {
    if (access("/sys/bus/event_source/devices/uprobe/type", R_OK) == 0) return {"uprobes", "available"};
    return {"uprobes", "", "the kernel offers no uprobes; mount /sys, or use a kernel built with CONFIG_UPROBE_EVENTS"};
}

}  // namespace

std::vector<Requirement> check_tracing_requirements() {
    std::vector<Requirement> requirements{name_kernel(), check_uprobes(), check_capabilities()};
    if (!requirements.back().problem) requirements.push_back(check_bpf());
    const bool has_bpf = !requirements.back().problem;
    if (has_bpf) check_locked_memory(requirements);
    check_system_calls(requirements);
    if (const auto refusal = yama_refusal()) requirements.push_back({"Yama", "", refusal});
    if (has_bpf && is_locked_down()) {
        requirements.push_back({"lockdown", "",
                                "the kernel is in lockdown for confidentiality, which takes away eBPF's functions for "
                                "reading memory; boot it with lockdown=integrity"});
    }
    return requirements;
}

void require_tracing_privileges() {
    for (const auto& requirement : check_tracing_requirements()) {
        if (requirement.problem) throw Error("{}", *requirement.problem);
    }
}

Fd load_idle_uprobe_program(uint32_t attach_type, uint32_t flags) {
    const bpf_insn return_zero[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}};
    const bpf_prog_load_opts options{
        .sz = sizeof options, .expected_attach_type = static_cast<bpf_attach_type>(attach_type), .prog_flags = flags};
    return Fd(bpf_prog_load(BPF_PROG_TYPE_KPROBE, nullptr, "GPL", return_zero, std::size(return_zero), &options));
}

std::string remedy_for_denial(int error) {
    if (const auto limit_bytes = lift_locked_memory_limit();
        error == EPERM && limit_bytes.value_or(UINT64_MAX) != UINT64_MAX) {
        return fmt::format("on this kernel they count as locked memory, of which heapsnoop may have {}, so {}",
                           format_bytes(*limit_bytes), kLockedMemoryRemedy);
    }
    return "a security module such as SELinux or AppArmor forbids it, so look in the audit log, or run heapsnoop "
           "unconfined";
}

}  // namespace heapsnoop::target
