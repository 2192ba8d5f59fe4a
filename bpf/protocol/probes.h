// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Probes: helper to eBPF.
//
// Each probe is a function `heapsnoop_probe_NAME`. Its first byte is the USDT site, with a semaphore. The loader uses
// a later site and no semaphore, so that the helper can tell when another tracer is listening. The probes for memory
// off the heap have USDT sites of their own, and go on to the loader's sites of `alloc`, `watch` and `gc`.
#pragma once

#include "bpf/protocol/limits.h"

// As events::Space and events::CollectionKind.
enum hs_space {
    HS_SPACE_UNKNOWN,
    HS_SPACE_EDEN,
    HS_SPACE_SURVIVOR,
    HS_SPACE_SURVIVOR0,
    HS_SPACE_SURVIVOR1,
    HS_SPACE_OLD,
    HS_SPACE_HUMONGOUS,
    HS_SPACE_MALLOC,  // these two stand for an events::Memory instead
    HS_SPACE_MMAP,
};
#define HS_IS_OFF_HEAP(space) ((space) >= HS_SPACE_MALLOC)

enum hs_gc_kind {
    HS_GC_YOUNG,
    HS_GC_FULL,
    HS_GC_REMARK,
    HS_GC_PAUSE,
    HS_GC_CYCLE,
    // An events::OffHeapTotal. `heap_used_bytes` is what was allocated less what was freed, modulo 2^64, and is
    // known if `forced` is set. `pause_ns` rises by the bytes that this count may have got wrong.
    HS_GC_OFF_HEAP_TOTAL,
};

// Modified UTF-8 in the JVM's memory. Equal keys mean equal texts.
struct hs_text {
    __u64 key;
    __u64 address;
    __u64 length;
};

// A virtual thread that has parked gets its frames back from the heap as it returns to them.
enum hs_thread_kind { HS_PLATFORM_THREAD, HS_VIRTUAL_PARTLY_IN_HEAP, HS_VIRTUAL_ON_STACK };

// What the helper knows of a sample, and passes on unchanged.
struct hs_object {
    __u64 id;
    __u64 time_ns;
    __u64 size_bytes;
    __u64 weight_bytes;
    __u64 watch_weight_bytes;  // 0 if it is not watched
    __u64 java_thread_id;
    __u64 class_epoch;
    __u8 space;
    __u8 in_tlab;
    __u8 bias_percent;
    __u8 thread_kind;
    __u32 watch_slot;  // no two watched objects have the same, and the lowest are used first
};

// The registers of a native frame that is stopped at a call.
struct hs_native_frame {
    __u64 pc, sp, fp;
};

// The sixth argument of `heapsnoop:alloc`, and the first of a chain of at most HS_MAX_CHAINED.
struct hs_alloc {
    struct hs_object object;
    // The weight over a uniform draw from (0, 1]. Whoever wants one sample per T bytes keeps those with a priority of
    // T or more, at a weight of at least T. All thinning uses this one draw, so thinner sets nest in thicker ones.
    __u64 priority_bytes;
    struct hs_text type;
    struct hs_text thread_name;
    // The helper's own frame, or zeros if no native frames are wanted.
    struct hs_native_frame native;
    __u64 sp, fp, pc;    // the thread's last Java frame
    __u64 stack_end;     // the stack is readable up to here
    __u64 stack_shift;   // from the stack to a copy of it; 0 while the thread itself is in the probe
    __u64 code_epoch;    // changes before a redefined Method's address is reused, or from JDK 21 on an nmethod's
    __u64 compiles;      // before that, an nmethod is replaced only while this rises; 0 if unknown
    __u64 jvmti_frames;  // the address of its hs_frames; 0 if there is no such stack
    __u32 jvmti_depth;
    __u32 jvmti_truncated;
    __u64 next;  // 0 at the end
};

// The first argument of `heapsnoop:frame` is an hs_text of five parts with a NUL after each: class signature, method
// name, source file, line, and for Kotlin the address of the class. Numbers are decimal.

enum hs_batch_kind {
    HS_BATCH_FREE,
    HS_BATCH_MOVE,
    HS_BATCH_REWEIGH,
    HS_BATCH_LOST,           // the helper cannot tell what became of these
    HS_BATCH_RESYNC,         // part of a list of all watched objects that were announced before its first batch
    HS_BATCH_OFF_HEAP_FREE,  // with each block's lifetime in microseconds in place of its weight
    HS_BATCH_UNMAP,          // parts of these mappings are gone; in place of a weight, the share that stays, times 2^32
};

struct hs_change {
    __u64 id;
    __u64 watch_weight_bytes : 40;
    __u64 watch_slot : 16;
    __u64 space : 8;
};

// Batches and collections share one sequence, so a gap shows a loss.
struct hs_batch_header {
    __u32 sequence;
    __u16 kind;
    __u16 count;
    __u32 first, last;  // whether it opens and whether it closes a resync
};

// The first argument of `heapsnoop:free`, `heapsnoop:move` and `heapsnoop:watch`.
struct hs_batch {
    struct hs_batch_header header;
    struct hs_change changes[HS_BATCH_CHANGES];
};

// The first argument of `heapsnoop:gc`, which follows the collection's batches.
struct hs_gc {
    __u32 sequence;
    __u16 kind;
    __u16 forced;
    __u64 start_ns;
    __u64 pause_ns;
    __u64 young_horizon_ns;
    __u64 old_horizon_ns;
    char cause[48];
    __u64 heap_used_bytes;  // when the probe fires; 0 if unknown
};
