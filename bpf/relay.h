// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What the relays share with the basic programs.
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

// The probe that a CPU is working on.
struct firing {
    __u64 cookie;
    __u64 cursor;  // of the innermost loop
    __u64 has_faulted;
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct firing);
} firings SEC(".maps");

// The loader puts `on_probe` here.
struct {
    __uint(type, BPF_MAP_TYPE_PROG_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u32);
} relay_target SEC(".maps");

static __always_inline struct firing* this_firing(void) {
    const __u32 only = 0;
    return bpf_map_lookup_elem(&firings, &only);
}
