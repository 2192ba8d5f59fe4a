#include <cerrno>
#include <cstdlib>

#include "bpf/arch/x86_64/probe_sites.h"
#include "capture/bpf/uprobe.h"

namespace heapsnoop::capture {

uint64_t probe_site() {
    if (std::getenv("HEAPSNOOP_TRAP") != nullptr) return HS_SITE_NOP1;
    // Called from outside its trampoline, the `uprobe` system call fails with EPROTO on kernels that turn a probed
    // ten-byte nop into a call. Others refuse that site, or trap on it.
    constexpr long kUprobeSyscall = 336;
    return syscall(kUprobeSyscall) < 0 && errno == EPROTO ? HS_SITE_NOP10 : HS_SITE_NOP1;
}

}  // namespace heapsnoop::capture
