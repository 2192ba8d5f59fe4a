#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "target/process/suspension.h"

namespace heapsnoop::target {

std::optional<Registers> Registers::read(pid_t thread) {
    constexpr int kFp = 29;
    user_regs_struct r{};
    iovec into{&r, sizeof r};
    if (ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &into) != 0) return std::nullopt;
    return Registers{r.sp, r.pc, r.regs[kFp], std::vector<uint64_t>(std::begin(r.regs), std::end(r.regs))};
}

}  // namespace heapsnoop::target
