// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Everything that crosses between the helper, the eBPF programs and the loader. Times are CLOCK_MONOTONIC.
#pragma once

#include <linux/types.h>

// The helper exports its `struct hs_state` under this name. Any change to what the helper sends or receives needs a
// new number, so that a loader finds only helpers that it understands and loads its own beside any other.
#define HS_STATE_SYMBOL "heapsnoop_state_2"

#define HS_DEFAULT_INTERVAL_BYTES (512 * 1024)
#define HS_EVERY_OBJECT 1  // as an interval
#define HS_MAX_FRAMES 2048
#define HS_MAX_TEXT_BYTES 1024
#define HS_MAX_WATCHED 65536
#define HS_MAX_WATCH_WEIGHT_BYTES ((1ULL << 40) - 1)
#define HS_BATCH_CHANGES 256
#define HS_MAX_CHAINED 32

// ---- Leases: loader and helper ----
//
// The helper keeps both ends of a socket pair. A loader copies the end `door_fd` with pidfd_getfd, which takes the
// right to ptrace the JVM, and sends one end of its own SOCK_SEQPACKET pair through it. That pair is the lease. It
// carries requests one way and notices the other, and ends when it is closed.
//
// Started with the option `wait=NAME`, the helper connects to the abstract SOCK_SEQPACKET socket NAME once its door is
// open, and holds back the JVM's start until that connection is closed, or for HS_START_WAIT_MS.

#define HS_START_WAIT_MS 30000

struct hs_state {
    __s32 door_fd;  // -1 until the helper is ready
    __u32 leases;
    __u32 jvm_interval_bytes;  // 0 while the helper does not sample; at this offset in every version
    __u32 watched;
    __u64 class_epoch_address;  // of a __u64 that changes before the memory of an unloaded class is reused
    __u64 class_epoch_slack;    // by how much it can rise before that
    __u64 heap_used_bytes;
    __u64 heap_committed_bytes;
    __u64 ended_threads_bytes;  // what threads that ended during leases had allocated
    __u64 gc_callback_ns;       // the helper's own work in pauses: the sum, and the number of pauses
    __u64 gc_callbacks;
    __u64 copied_stacks;  // of samples that waited for the probe
};

enum hs_want {
    HS_WANT_SAMPLES = 1 << 0,
    HS_WANT_LIVE = 1 << 1,
    HS_WANT_JVMTI_STACKS = 1 << 2,
    HS_WANT_PERF_MAP = 1 << 3,
    HS_WANT_GC_AT_EXIT = 1 << 4,
    HS_WANT_JITDUMP = 1 << 5,
    HS_WANT_NATIVE = 1 << 6,
};

enum hs_action {
    HS_ACTION_HOLD,      // set this lease's `wants`, `interval_bytes` and `max_watched`
    HS_ACTION_DRAIN,     // fire the probes for all that is known so far
    HS_ACTION_FORCE_GC,  // collect, then drain
    HS_ACTION_RESYNC,    // list the watched set, and announce JVMTI frames anew
    HS_ACTION_SEARCH,    // what follows on the lease, up to the answer, is defined in jvmti-map/search/protocol.h
};

struct hs_request {
    __u32 action;
    __u32 wants;
    __u32 interval_bytes;
    __u32 max_watched;
    __u32 max_events_per_sample;  // bounds the cost of correcting the JVM's bias; 0 puts accuracy first
};

enum hs_notice_kind {
    HS_NOTICE_DONE,     // answers a request
    HS_NOTICE_EXITING,  // the JVM waits until this lease is closed, or for HS_EXIT_WAIT_MS
    HS_NOTICE_OUT_OF_MEMORY,
};

#define HS_EXIT_WAIT_MS 1000

enum hs_status {
    HS_OK,
    HS_SAMPLER_TAKEN,
    HS_JVMTI_REFUSED,
    HS_GC_REFUSED,
    HS_PERF_MAP_FAILED,
    HS_TOO_MANY_LEASES,
};

struct hs_notice {
    __u64 time_ns;  // for an answer, when the request arrived
    __u32 kind;
    __u32 status;
    __u32 action;    // the one answered
    __u32 sequence;  // of the next batch or collection when the request arrived
    char text[104];
};

// ---- Probes: helper to eBPF ----
//
// Each probe is a function `heapsnoop_probe_NAME`. Its first byte is the USDT site, with a semaphore. The loader uses
// one of two later sites and no semaphore, so that the helper can tell when another tracer is listening.

#define HS_SITE_NOP10 1  // where the kernel turns a ten-byte nop into a call
#define HS_SITE_NOP1 11

// As events::Space and events::CollectionKind.
enum hs_space {
    HS_SPACE_UNKNOWN,
    HS_SPACE_EDEN,
    HS_SPACE_SURVIVOR,
    HS_SPACE_SURVIVOR0,
    HS_SPACE_SURVIVOR1,
    HS_SPACE_OLD,
    HS_SPACE_HUMONGOUS,
};
enum hs_gc_kind { HS_GC_YOUNG, HS_GC_FULL, HS_GC_REMARK, HS_GC_PAUSE, HS_GC_CYCLE };

// Modified UTF-8 in the JVM's memory. Equal keys mean equal texts.
struct hs_text {
    __u64 key;
    __u64 address;
    __u64 length;
};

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
    __u8 virtual_thread;
    __u32 watch_slot;  // no two watched objects have the same, and the lowest are used first
};

// The sixth argument of `heapsnoop:alloc`, and the first of a chain of at most HS_MAX_CHAINED.
struct hs_alloc {
    struct hs_object object;
    // The weight over a uniform draw from (0, 1]. Whoever wants one sample per T bytes keeps those with a priority of
    // T or more, at a weight of at least T. All thinning uses this one draw, so thinner sets nest in thicker ones.
    __u64 priority_bytes;
    struct hs_text type;
    struct hs_text thread_name;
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

// The first argument of `heapsnoop:frame` is an hs_text of four parts with a NUL after each: class signature, method
// name, source file, and line in decimal.

enum hs_batch_kind {
    HS_BATCH_FREE,
    HS_BATCH_MOVE,
    HS_BATCH_REWEIGH,
    HS_BATCH_LOST,    // the helper cannot tell what became of these
    HS_BATCH_RESYNC,  // part of a list of all watched objects that were announced before its first batch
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
};

// ---- Settings: loader to eBPF ----

#define HS_MAX_JVMS 256
#define HS_LIVE_ENTRIES (2 * HS_MAX_WATCHED)
#define HS_MAX_CODE_HEAPS 3
#define HS_SPARE_SCRATCH 64  // beyond one for each CPU, for programs that were preempted

struct hs_code_heap {
    __u64 low, high;
    __u64 segment_map;
    __u64 segment_shift;
};

// Where things are in one JVM. Members of a CodeBlob or an nmethod are given as offsets from the blob.
struct hs_layout {
    __u64 interpreter_low, interpreter_high;
    __u64 call_stub_return;
    struct hs_code_heap heaps[HS_MAX_CODE_HEAPS];
    __u16 block_header_bytes;
    __u16 header_size;
    __u16 nmethod_bytes;  // the header size that tells an nmethod from a stub
    __u16 frame_size;
    __u16 compile_id;
    __u16 state;
    __u16 orig_pc_offset;
    __u16 deopt_handler;  // the one for method handle calls follows it
    __u16 wrapper_anchor;
    __u8 deopt_is_offset;  // an int from the blob, and not an address
    __u8 has_sweeper;      // nmethods are freed between collections, so `code_epoch` says nothing
};

enum hs_stack_mode { HS_STACKS_AUTO, HS_STACKS_JVMTI, HS_STACKS_VERIFY };

enum hs_probe { HS_PROBE_ALLOC, HS_PROBE_FRAME, HS_PROBE_PAUSE, HS_PROBE_GC, HS_PROBE_BATCH };

// One per traced JVM, in the map `jvms`. A probe's cookie is its hs_probe << 32 | the index there.
struct hs_jvm {
    __u64 ring_share_bytes;  // how much of the ring this JVM may fill between two reads
    __u64 salt;              // part of every key; a new salt makes the programs send all stacks and texts again
    __u64 interval_bytes;
    __u32 session;          // tells this JVM's records from those of an earlier one at the same index
    __u32 live_offset;      // where its watch slots start in the map of live objects
    __u32 unloads_classes;  // then each new stack wakes the loader
    __u32 stack_mode;
    __u32 wants_live;
    __u32 wants_native;
    __u32 wants_all_changes;  // it follows objects that another consumer sampled
    __u32 reserved;
    struct hs_layout layout;

    // Written by the programs.
    __u64 has_new_stacks;  // the loader clears these two before it reads the ring
    __u64 unread_bytes;
    __u64 thinned_samples;
    __u64 lost_samples;
    __u64 lost_bytes;
};

// In the map `exits`, at the JVM's index.
struct hs_exit {
    __u32 seen;
    __u32 status;  // as from wait(2)
    __u32 oom_killed;
    __u32 reserved;
};

// ---- Records: eBPF to loader ----

enum hs_record_kind {
    HS_RECORD_TEXT,
    HS_RECORD_FRAME,
    HS_RECORD_STACK,
    HS_RECORD_SAMPLE,
    HS_RECORD_BATCH,
    HS_RECORD_GC,
    HS_RECORD_NATIVE,
    HS_RECORD_WAKE
};

struct hs_record {
    __u32 kind;
    __u32 session;
};

// HS_RECORD_TEXT and HS_RECORD_FRAME. Like a stack and a batch, it is sent only as far as it is filled.
struct hs_text_record {
    struct hs_record record;
    __u64 key;
    char bytes[HS_MAX_TEXT_BYTES];
};

// An interpreted frame is a Method* and a bytecode pointer. A compiled one is a return address and
// HS_COMPILED | compile id << 32 | distance back to its nmethod. A JVMTI frame is a key and 0. With `wants_native`,
// two zeros stand where native code called Java.
struct hs_frame {
    __u64 where;
    __u64 detail;
};

#define HS_COMPILED (1ULL << 63)

enum hs_stack_flag {
    HS_STACK_TRUNCATED = 1 << 0,
    HS_STACK_FAILED = 1 << 1,
    HS_STACK_JVMTI = 1 << 2,
    HS_STACK_VIRTUAL = 1 << 3,
};

struct hs_stack_record {
    struct hs_record record;
    __u64 id;
    __u64 class_epoch;
    __u64 code_epoch;
    __u64 flags;
    struct hs_frame frames[HS_MAX_FRAMES];  // innermost first
};

#define HS_MAX_NATIVE_RUNS 16
#define HS_MAX_NATIVE_BYTES (24 * 1024)

// A run of native frames: the registers of its innermost one, and where the Java frames above it begin.
struct hs_native_run {
    __u64 pc, sp, fp;
    __u64 end;
};

// Comes before its sample. Run 0 lies below the innermost Java frame, and each later one at the next gap in the stack.
struct hs_native_record {
    struct hs_record record;
    __u64 object_id;
    __u64 index;
    struct hs_native_run run;
    char stack[HS_MAX_NATIVE_BYTES];  // from `run.sp` up
};

struct hs_sample_record {
    struct hs_record record;
    __u64 type_id;
    __u64 thread_name_id;
    __u64 stack_id;           // 0 if it could not be taken or sent
    __u64 other_stack_id;     // JVMTI's, when verifying
    struct hs_object object;  // with both weights as this consumer counts them
};

struct hs_batch_record {
    struct hs_record record;
    struct hs_batch batch;
};

struct hs_gc_record {
    struct hs_record record;
    struct hs_gc gc;
};
