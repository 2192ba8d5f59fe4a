// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The maps, and the small operations on them that all programs share.
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#include "bpf/protocol.h"

#define KNOWN_STACKS (1 << 17)
#define RECENT_STACKS 512
#define RECENT_CALL_SITES 2048
#define KNOWN_TEXTS (1 << 12)
#define CACHED_CALL_SITES (1 << 15)
#define WINDOW_BYTES 2048
#define CACHE_LINE_BYTES 64

// Set by the loader.
const volatile __u32 cpu_count = 1;
const volatile __u64 ring_bytes = 0;

#define ARRAY(name, value_type, entries, flags) \
    struct {                                    \
        __uint(type, BPF_MAP_TYPE_ARRAY);       \
        __uint(max_entries, entries);           \
        __uint(map_flags, flags);               \
        __type(key, __u32);                     \
        __type(value, value_type);              \
    } name SEC(".maps")

ARRAY(jvms, struct hs_jvm, HS_MAX_JVMS, BPF_F_MMAPABLE);

// The ids of the stacks and texts that the loader has. Direct-mapped: a collision only makes one be sent again.
ARRAY(known_stacks, __u64, KNOWN_STACKS, 0);
ARRAY(known_texts, __u64, KNOWN_TEXTS, 0);

// What the walker needs to pop a compiled frame. `check` ties the rest to a pc, and shows a torn update.
struct call_site {
    __u64 check;
    __u64 detail;  // as in hs_frame; 0 for a stub
    __u32 frame_bytes;
    __u32 epoch;
    __u32 last_caller;  // a guess at the next frame's entry
    __u32 reserved;
};

// A walk runs on cold caches. Entries are handed out in the order of first use, so those of one stack lie together,
// and the hashed index is needed only where the guess fails.
ARRAY(call_sites, struct call_site, CACHED_CALL_SITES, 0);
ARRAY(call_site_index, __u32, CACHED_CALL_SITES, 0);
__u32 last_call_site;

// In front of `known_stacks` and `call_site_index`, and small enough for a chain of samples to load whole.
static struct {
    __u64 stacks[RECENT_STACKS];
    __u16 call_sites[RECENT_CALL_SITES];
} recent;
_Static_assert(CACHED_CALL_SITES <= 1 << 16, "an entry's number must fit `recent.call_sites`");

// The last object that this consumer has sampled at each watch slot, and the session of its JVM.
struct live_object {
    __u64 id : 48;
    __u64 owner : 16;
};
ARRAY(live_objects, struct live_object, HS_LIVE_ENTRIES, 0);

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

// A walk's state lives here and not on the stack, where the verifier would follow it through every frame.
struct walk {
    __u64 sp, pc, fp;
    __u64 stack_end, stack_shift;
    __u64 code_epoch;
    __u64 site_epoch;  // a cached call site holds while this stays the same
    __u64 hash;
    __u64 window_start, window_end;
    __u32 call_site;  // the entry of the last compiled frame
    __u32 depth;
    __u16 interpreted;
    __u16 gaps;
};

// The object and its priority come first in the helper's struct and last in the record's, so one copy serves both.
union sample {
    struct hs_sample_record record;
    struct {
        char ahead[__builtin_offsetof(struct hs_sample_record, object)];
        struct hs_alloc alloc;
    };
};

// The memory of one running program.
struct scratch {
    __u64 busy;
    __u64 steps_left;  // for the whole chain, which a hostile JVM could make of endless stacks
    struct walk walk;
    char window[WINDOW_BYTES + 128];
    char blob[HS_BLOB_BYTES + sizeof(__u64)];
    struct hs_native_run runs[HS_MAX_NATIVE_RUNS];
    union {
        struct hs_native_record native;
        struct hs_stack_record stack;
        struct hs_text_record text;
        struct hs_batch_record batch;
    };
#ifdef BASIC
    union sample sample;  // a chain of calls has 512 bytes of stack in all, and loops take much of it
#endif
};
ARRAY(scratches, struct scratch, 1, 0);

static __always_inline void* entry_at(void* array, __u32 index) { return bpf_map_lookup_elem(array, &index); }

static __always_inline __u64 mix(__u64 hash, __u64 value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

// A sample runs on cold caches. Loads that are started together wait together.
static __always_inline void warm(const void* address) {
    if (address) *(const volatile char*)address;
}

// The barrier keeps the bound last. Older verifiers lose it if clang moves it into the hash.
static __always_inline __u64 bucket(__u64 hash, __u64 buckets) {
    barrier_var(hash);
    return hash % buckets;
}

static __always_inline void warm_recent(void) {
#pragma unroll
    for (int at = 0; at < (int)sizeof recent; at += CACHE_LINE_BYTES) *((const volatile char*)&recent + at);
}

static __always_inline __u64 ring_backlog(void) { return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA); }

// How full the ring is, or this JVM's share of it, in 64ths.
static __always_inline __u64 pressure(const struct hs_jvm* jvm, __u64 backlog) {
    const __u64 of_ring = backlog * 64 / ring_bytes, of_share = jvm->unread_bytes * 64 / jvm->ring_share_bytes;
    return of_ring > of_share ? of_ring : of_share;
}

// A wake-up costs the JVM more than the rest of a sample, so there is one until the loader has answered. That may clear
// the flag at any point, and then reads the ring. Set after the wake-up, it could outlast this and hold back the next.
static __always_inline bool output(volatile struct hs_jvm* jvm, void* record, __u64 bytes, bool is_urgent) {
    const bool wakes = is_urgent && !jvm->has_woken_loader;
    if (wakes) jvm->has_woken_loader = 1;
    if (bpf_ringbuf_output(&ring, record, bytes, wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) == 0) return true;
    if (wakes) jvm->has_woken_loader = 0;
    return false;
}

// The loader polls, and is woken once it falls behind.
static __always_inline bool send_behind(__u64 backlog, struct hs_jvm* jvm, void* record, __u64 bytes) {
    if (jvm->unread_bytes + bytes > jvm->ring_share_bytes) return false;
    jvm->unread_bytes += bytes;
    return output(jvm, record, bytes, backlog > ring_bytes / 8 || jvm->unread_bytes > jvm->ring_share_bytes / 8);
}

static __always_inline bool send(struct hs_jvm* jvm, void* record, __u64 bytes) {
    return send_behind(ring_backlog(), jvm, record, bytes);
}

static __always_inline void wake_loader(struct hs_jvm* jvm) {
    struct hs_record record = {HS_RECORD_WAKE, 0};
    if (!jvm->has_woken_loader) output(jvm, &record, sizeof record, true);
}

static __always_inline __u64* known_slot(void* map, __u32 entries, __u64 id) {
    return entry_at(map, (id >> 32) % entries);
}
