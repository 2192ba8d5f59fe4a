// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Records: eBPF to loader.
#pragma once

#include "bpf/protocol/probes.h"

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
    HS_STACK_VIRTUAL = 1 << 3,    // one that was walked goes on into the frames of its carrier
    HS_STACK_PAGED_OUT = 1 << 4,  // it failed at memory that was not resident, and the programs cannot wait for that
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
    struct hs_native_frame innermost;
    __u64 end;
};

// Comes before its sample. Run 0 lies below the innermost Java frame, and each later one at the next gap in the stack.
struct hs_native_record {
    struct hs_record record;
    __u64 object_id;
    __u64 index;
    struct hs_native_run run;
    char stack[HS_MAX_NATIVE_BYTES];  // from the innermost frame up
};

struct hs_sample_record {
    struct hs_record record;
    __u64 type_id;
    __u64 thread_name_id;
    __u64 stack_id;           // 0 if it could not be taken or sent
    __u64 other_stack_id;     // JVMTI's, when verifying
    struct hs_object object;  // with both weights as this consumer counts them
    __u64 priority_bytes;     // it follows the object in hs_alloc too
};

struct hs_batch_record {
    struct hs_record record;
    struct hs_batch batch;
};

struct hs_gc_record {
    struct hs_record record;
    struct hs_gc gc;
};
