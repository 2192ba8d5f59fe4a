// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// From a return address to the frame size and identity of the code that it lies in.
#pragma once

#include "bpf/kernel.h"
#include "cpu.h"

#define FREE_SEGMENT 0xff
#define MAX_SEGMENT_HOPS 512
#define MAX_FRAME_WORDS (1 << 20)
#define LAST_RUNNABLE_STATE 2  // nmethod::not_entrant

static __always_inline bool read_stack(const struct walk* walk, void* to, __u32 bytes, __u64 address) {
    return read_jvm(to, bytes, address + walk->stack_shift);
}

// Each byte of a code heap's segment map says how many segments back to look for the start of its block. The cursor
// points into that map, or is 0 where there is no block.
static long hop(__u32 iteration, struct loop* hops) {
    __u8 back = FREE_SEGMENT;
    const bool in_block = read_jvm(&back, sizeof back, hops->cursor) && back != FREE_SEGMENT;
    hops->cursor = in_block ? hops->cursor - back : 0;
    return in_block && back ? GO_ON : STOP;
}
LOOP(hop, MAX_SEGMENT_HOPS)

static __always_inline __u64 find_blob(const struct hs_layout* layout, __u64 pc) {
    const struct hs_code_heap* heap = NULL;
#pragma unroll
    for (int i = 0; i < HS_MAX_CODE_HEAPS; i++) {
        if (pc >= layout->heaps[i].low && pc < layout->heaps[i].high) heap = &layout->heaps[i];
    }
    if (!heap) return 0;
    struct loop hops = {.cursor = heap->segment_map + ((pc - heap->low) >> heap->segment_shift)};
    if (repeat_hop(MAX_SEGMENT_HOPS, &hops) == MAX_SEGMENT_HOPS || !hops.cursor) return 0;
    return heap->low + ((hops.cursor - heap->segment_map) << heap->segment_shift) + layout->block_header_bytes;
}

static __always_inline __u64 call_site_check(const struct hs_jvm* jvm, __u64 pc, const struct call_site* site) {
    return mix(pc + ((__u64)jvm->session << 48), site->detail + ((__u64)site->frame_bytes << 20)) + site->epoch;
}

static __always_inline __u32 site_hash(const struct hs_jvm* jvm, __u64 pc) { return mix(jvm->session, pc) >> 32; }

static __always_inline __u32* index_entry(const struct hs_jvm* jvm, __u64 pc) {
    return entry_at(&call_site_index, site_hash(jvm, pc) % CACHED_CALL_SITES);
}

static __always_inline bool holds(const struct hs_jvm* jvm, __u32 entry, __u64 pc, struct call_site* site) {
    const struct call_site* cached = entry_at(&call_sites, entry);
    if (!cached) return false;
    *site = *cached;
    return site->check == call_site_check(jvm, pc, site);
}

// Before JDK 20 the sweeper frees nmethods at any time. It leaves their headers behind, in a state past not_entrant.
static __always_inline bool still_there(const struct hs_layout* layout, __u64 pc, __u64 detail) {
    __u64 words[2];
    const __u64 state_at = (__u64)layout->state - layout->compile_id;
    if (state_at >= sizeof words || !read_jvm(words, sizeof words, pc - (__u32)detail + layout->compile_id)) {
        return false;
    }
    const __u8 state = (state_at < 8 ? words[0] : words[1]) >> state_at % 8 * 8;
    return (__u32)words[0] == (__u32)((detail & ~HS_COMPILED) >> 32) && state <= LAST_RUNNABLE_STATE;
}

static __always_inline bool find_entry(const struct hs_jvm* jvm, const struct walk* walk, struct call_site* site,
                                       __u32* entry) {
    struct call_site* callee = entry_at(&call_sites, walk->call_site);
    if (!callee) return false;
    if (holds(jvm, *entry = callee->last_caller, walk->pc, site)) return true;
    __u16* last = &recent.call_sites[bucket(site_hash(jvm, walk->pc), RECENT_CALL_SITES)];
    if (!holds(jvm, *entry = *last, walk->pc, site)) {
        const __u32* indexed = index_entry(jvm, walk->pc);
        if (!indexed || !holds(jvm, *entry = *indexed, walk->pc, site)) return false;
        *last = *entry;
    }
    callee->last_caller = *entry;
    return true;
}

static __always_inline bool is_current(const struct hs_jvm* jvm, const struct walk* walk,
                                       const struct call_site* site) {
    return site->epoch == (__u32)walk->site_epoch && (walk->site_epoch || !jvm->layout.has_sweeper);
}

static __always_inline bool find_cached(const struct hs_jvm* jvm, struct walk* walk, struct call_site* site) {
    __u32 entry = 0;
    if (!find_entry(jvm, walk, site, &entry)) return false;
    walk->call_site = entry;
    if (is_current(jvm, walk, site)) return true;
    if (!jvm->layout.has_sweeper || (site->detail && !still_there(&jvm->layout, walk->pc, site->detail))) return false;
    struct call_site* cached = entry_at(&call_sites, entry);
    if (cached) {
        cached->check = site->check - site->epoch + (__u32)walk->site_epoch;
        cached->epoch = walk->site_epoch;
    }
    return true;
}

static __always_inline void remember(const struct hs_jvm* jvm, struct walk* walk, const struct call_site* site) {
    struct call_site stale;
    // A stale entry is renewed in its place, since guesses lead there.
    if (!holds(jvm, walk->call_site, walk->pc, &stale)) {
        __u32* indexed = index_entry(jvm, walk->pc);
        if (!indexed) return;
        if (!holds(jvm, *indexed, walk->pc, &stale)) *indexed = ++last_call_site % CACHED_CALL_SITES;
        walk->call_site = *indexed;
    }
    struct call_site* cached = entry_at(&call_sites, walk->call_site);
    if (cached) *cached = *site;
}

static __always_inline __u64 blob_field(const char* copy, __u64 offset) {
    barrier_var(offset);
    return offset <= HS_BLOB_BYTES ? *(const __u64*)(copy + offset) : 0;
}

// Graal's frames return behind the handler's call. No other return address lies there.
static __always_inline bool is_at_handler(const struct hs_layout* layout, __u64 field, __u64 blob, __u64 pc) {
    const __u64 past = pc - (layout->deopt_is_offset ? blob + (__u32)field : field);
    return past == 0 || past == CALL_BYTES;
}

static __always_inline bool is_deopt_handler(const struct hs_layout* layout, const char* copy, __u64 blob, __u64 pc) {
    return is_at_handler(layout, blob_field(copy, layout->deopt_handler), blob, pc) ||
           is_at_handler(layout, blob_field(copy, layout->deopt_mh_handler), blob, pc);
}

// Reads the blob itself, into `copy`. For a deoptimized frame it also restores `walk->pc`.
static __always_inline bool look_up(const struct hs_jvm* jvm, struct walk* walk, struct call_site* site, char* copy) {
    const struct hs_layout* layout = &jvm->layout;
    const __u64 blob = find_blob(layout, walk->pc);
    if (!blob || !read_jvm(copy, HS_BLOB_BYTES, blob)) return false;
    const __u32 frame_words = blob_field(copy, layout->frame_size);
    if (frame_words == 0 || frame_words > MAX_FRAME_WORDS) return false;
    *site = (struct call_site){.frame_bytes = frame_words * sizeof(__u64), .epoch = walk->site_epoch};

    if ((__u16)blob_field(copy, layout->header_size) == layout->nmethod_bytes) {
        if (is_deopt_handler(layout, copy, blob, walk->pc)) {
            // The stack may have been copied just as the frame was patched.
            const __u64 slot = walk->sp + (__u32)blob_field(copy, layout->orig_pc_offset);
            if (!read_stack(walk, &walk->pc, sizeof walk->pc, slot) || find_blob(layout, walk->pc) != blob)
                return false;
        }
        site->detail = HS_COMPILED | blob_field(copy, layout->compile_id) << 32 | (__u32)(walk->pc - blob);
    }
    site->check = call_site_check(jvm, walk->pc, site);
    // By the time that a copy is walked, the sweeper may have let a half-built blob take this place. Only an nmethod's
    // entry is checked again.
    if (site->detail || !walk->stack_shift || !layout->has_sweeper) remember(jvm, walk, site);
    return true;
}
