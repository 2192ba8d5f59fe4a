// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Before Linux 5.15 a probe has no cookie. So the loader gives each its own copy of this, with the cookie built in.
#include "bpf/relay.h"

char LICENSE[] SEC("license") = "GPL";

const volatile __u64 cookie = 0;

SEC("uprobe")
int relay(void* registers) {
    struct firing* firing = this_firing();
    if (!firing) return 0;
    *firing = (struct firing){.cookie = cookie};
    bpf_tail_call(registers, &relay_target, 0);
    return 0;
}
