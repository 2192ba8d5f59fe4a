#include <sys/ptrace.h>
#include <sys/user.h>

#include "target/process/suspension.h"

namespace heapsnoop::target {

std::optional<Registers> Registers::read(pid_t thread) {
    user_regs_struct r{};
    if (ptrace(PTRACE_GETREGS, thread, nullptr, &r) != 0) return std::nullopt;
    return Registers{r.rsp,
                     r.rip,
                     r.rbp,
                     {r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14}};
}

}  // namespace heapsnoop::target
