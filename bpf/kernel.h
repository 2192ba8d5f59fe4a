// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What the programs need of the kernel: a cookie, memory of their own, reads of the JVM, and loops.
//
// They are built twice. The usual ones are sleepable, which uprobe programs can be from Linux 6.0 on. With BASIC they
// use only what Linux 5.10 has, and rely on what came to an end in 6.0: that they are never preempted.
#pragma once

#include "bpf/maps.h"

// `LOOP(body, limit)` defines `repeat_body(count, loop)`. That calls `body(index, loop)` until it returns STOP, at most
// `count` times, which must not exceed `limit`. It returns the number of calls.
#define GO_ON 0
#define STOP 1

struct loop {
    struct hs_jvm* jvm;
    struct scratch* scratch;
    __u64 cursor;  // the body's own
};

#ifndef BASIC

#define PROBE_SECTION "uprobe.s"

static __always_inline __u64 probe_cookie(void* registers) { return bpf_get_attach_cookie(registers); }

// These programs can be preempted, so per-CPU memory would not be theirs alone.
static __always_inline struct scratch* claim_scratch(void) {
    __u32 index = bpf_get_smp_processor_id();
    for (__u32 spare = 0; spare <= HS_SPARE_SCRATCH; spare++) {
        struct scratch* scratch = entry_at(&scratches, index);
        if (scratch && __sync_val_compare_and_swap(&scratch->busy, 0, 1) == 0) return scratch;
        index = cpu_count + spare;
    }
    return NULL;
}

static __always_inline void release_scratch(struct scratch* scratch) { __sync_lock_test_and_set(&scratch->busy, 0); }

// The second way also reads pages that are swapped out or marked by NUMA balancing. The first is much quicker with
// CONFIG_HARDENED_USERCOPY, which otherwise looks up the map's memory in a tree, under a lock.
static __always_inline bool read_jvm(void* to, __u32 bytes, __u64 address) {
    return bpf_probe_read_user(to, bytes, (const void*)address) == 0 ||
           bpf_copy_from_user(to, bytes, (const void*)address) == 0;
}

static __always_inline bool take_page_fault(void) { return false; }

static __always_inline __u64 read_ahead_end(__u64 needed_end, __u64 wanted_end) { return wanted_end; }

#define LOOP(body, limit)                                                        \
    static __always_inline __u32 repeat_##body(__u32 count, struct loop* loop) { \
        return bpf_loop(count, body, loop, 0);                                   \
    }

#else

#include "bpf/relay.h"

#define PROBE_SECTION "uprobe"
#define SMALLEST_PAGE_BYTES 4096

static __always_inline __u64 probe_cookie(void* registers) {
    const struct firing* firing = this_firing();
    return firing ? firing->cookie : HS_MAX_JVMS;
}

static __always_inline struct scratch* claim_scratch(void) { return entry_at(&scratches, bpf_get_smp_processor_id()); }

static __always_inline void release_scratch(struct scratch* scratch) {}

// It fails on a page that is swapped out, marked by NUMA balancing, or has never been touched.
static __always_inline bool read_jvm(void* to, __u32 bytes, __u64 address) {
    if (bpf_probe_read_user(to, bytes, (const void*)address) == 0) return true;
    struct firing* firing = this_firing();
    if (firing) firing->has_faulted = 1;
    return false;
}

// Whether a read has failed in that way since the last call.
static __always_inline bool take_page_fault(void) {
    struct firing* firing = this_firing();
    if (!firing || !firing->has_faulted) return false;
    firing->has_faulted = 0;
    return true;
}

// A read must not fail for a page that it could do without.
static __always_inline __u64 read_ahead_end(__u64 needed_end, __u64 wanted_end) {
    const __u64 page_end = ((needed_end - 1) | (SMALLEST_PAGE_BYTES - 1)) + 1;
    return page_end < wanted_end ? page_end : wanted_end;
}

// Without bpf_loop, which came in Linux 5.17, the verifier follows every turn of a loop. But it checks a global
// function only once, so the body is one, and so is a round of turns. They can take only numbers, and look up the rest.
#define TURNS_PER_ROUND 128

#define LOOP(body, limit)                                                                            \
    __noinline int body##_turn(__u32 index) {                                                        \
        barrier_var(index); /* clang passes no unused argument, and the verifier wants it */         \
        struct firing* firing = this_firing();                                                       \
        if (!firing) return STOP;                                                                    \
        struct loop loop = {entry_at(&jvms, firing->cookie), claim_scratch(), firing->cursor};       \
        if (!loop.jvm || !loop.scratch) return STOP;                                                 \
        const long verdict = body(index, &loop);                                                     \
        firing->cursor = loop.cursor;                                                                \
        return verdict;                                                                              \
    }                                                                                                \
    /* Returns the number of turns in all, or 0 if the loop goes on. */                              \
    __noinline __u32 body##_round(__u32 first, __u32 count) {                                        \
        _Pragma("nounroll") for (__u64 turn = 0; turn < TURNS_PER_ROUND && turn < (limit); turn++) { \
            barrier_var(turn);                                                                       \
            const __u32 index = first + turn;                                                        \
            if (body##_turn(index) == STOP || index + 1 == count) return index + 1;                  \
        }                                                                                            \
        return 0;                                                                                    \
    }                                                                                                \
    static __always_inline __u32 repeat_##body(__u32 count, struct loop* loop) {                     \
        struct firing* firing = this_firing();                                                       \
        if (!firing || count == 0) return 0;                                                         \
        firing->cursor = loop->cursor;                                                               \
        __u32 turns = 0;                                                                             \
        _Pragma("nounroll") for (__u64 first = 0; first < (limit); first += TURNS_PER_ROUND) {       \
            turns = body##_round(first, count);                                                      \
            if (turns) break;                                                                        \
            barrier_var(first);                                                                      \
        }                                                                                            \
        loop->cursor = firing->cursor;                                                               \
        return turns;                                                                                \
    }

#endif
