#include "capture/bpf/uprobe.h"
#include "bpf/arch/aarch64/probe_sites.h"

namespace heapsnoop::capture {

// The kernel simulates a probed `ret`. Older ones single-step a `nop`, which takes a second trap.
uint64_t probe_site() { return HS_SITE_RET; }

}  // namespace heapsnoop::capture
