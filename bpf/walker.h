// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Walks a Java stack without frame pointers. Every frame is stopped at a call, so each step is exact: a compiled
// frame is popped by its blob's frame size, and an interpreted one through its frame pointer.
#pragma once

#include "bpf/code_cache.h"
#include "cpu.h"

// For a chain of samples. Stubs and entry frames take steps too.
#define MAX_STEPS (6 * HS_MAX_FRAMES)
#define FRAMES_PER_STEP 8

// Points at a copy of `bytes` of the stack, at most 128, if the window holds them.
static __always_inline const void* in_window(struct scratch* scratch, __u64 address, __u64 bytes) {
    __u64 offset = address - scratch->walk.window_start;
    barrier_var(offset);
    return offset < WINDOW_BYTES && address + bytes <= scratch->walk.window_end ? scratch->window + offset : NULL;
}

// The same, after moving the window if need be. The walk goes upwards, so it starts at the address.
static __always_inline const void* view_stack(struct scratch* scratch, __u64 address, __u64 bytes) {
    struct walk* walk = &scratch->walk;
    const void* copy = in_window(scratch, address, bytes);
    if (copy || address + bytes > walk->stack_end) return copy;
    __u64 length = read_ahead_end(address + bytes, walk->stack_end) - address;
    if (length > WINDOW_BYTES) length = WINDOW_BYTES;
    if (!read_stack(walk, scratch->window, length, address)) return NULL;
    walk->window_start = address;
    walk->window_end = address + length;
    return scratch->window;
}

static __always_inline bool add_frame(struct scratch* scratch, __u64 where, __u64 detail) {
    struct walk* walk = &scratch->walk;
    __u64 depth = walk->depth;
    barrier_var(depth);
    if (depth >= HS_MAX_FRAMES) {
        scratch->stack.flags = HS_STACK_TRUNCATED;
        return false;
    }
    scratch->stack.frames[depth] = (struct hs_frame){where, detail};
    walk->depth = depth + 1;
    walk->hash = mix(mix(walk->hash, where), detail);
    return true;
}

static __always_inline long resume_at(struct scratch* scratch, struct frame_anchor anchor) {
    struct walk* walk = &scratch->walk;
    if (!anchor.sp) {
        scratch->stack.flags = 0;
        return STOP;
    }
    walk->sp = anchor.sp;
    walk->fp = anchor.fp;
    walk->pc = anchor.pc;
    return anchor.pc || read_stack(walk, &walk->pc, sizeof walk->pc, ANCHOR_PC_ADDRESS(anchor.sp)) ? GO_ON : STOP;
}

static __always_inline bool add_gap(struct scratch* scratch, struct frame_link link, __u64 end) {
    struct walk* walk = &scratch->walk;
    __u64 index = ++walk->gaps;
    barrier_var(index);
    if (index < HS_MAX_NATIVE_RUNS) {
        scratch->runs[index] = (struct hs_native_run){{link.return_pc, walk->fp + sizeof link, link.caller_fp}, end};
    }
    return add_frame(scratch, 0, 0);
}

// The call stub is where native code entered Java. More Java frames may lie beyond that native code.
static __always_inline long pop_entry(const struct hs_jvm* jvm, struct scratch* scratch) {
    const struct entry_frame* frame =
        view_stack(scratch, scratch->walk.fp - offsetof(struct entry_frame, link), sizeof *frame);
    if (!frame) return STOP;
    const struct frame_link link = frame->link;
    const struct frame_anchor* above =
        view_stack(scratch, frame->call_wrapper + jvm->layout.wrapper_anchor, sizeof *above);
    if (!above) return STOP;
    if (jvm->wants_native && !add_gap(scratch, link, above->sp ? above->sp : scratch->walk.stack_end)) return STOP;
    return resume_at(scratch, *above);
}

static __always_inline long pop_interpreted(struct scratch* scratch) {
    struct walk* walk = &scratch->walk;
    const struct interpreted_frame* frame =
        view_stack(scratch, walk->fp - offsetof(struct interpreted_frame, link), sizeof *frame);
    if (!frame || !add_frame(scratch, frame->method, frame->bytecode & ~HS_COMPILED)) return STOP;
    walk->interpreted = 1;
    walk->sp = frame->caller_sp;
    walk->pc = frame->link.return_pc;
    walk->fp = frame->link.caller_fp;
    return GO_ON;
}

static __always_inline bool pop_site(struct scratch* scratch, const struct call_site* site,
                                     const struct frame_link* link) {
    struct walk* walk = &scratch->walk;
    if ((site->detail && !add_frame(scratch, walk->pc, site->detail)) || !link) return false;
    walk->sp += site->frame_bytes;
    walk->pc = link->return_pc;
    walk->fp = link->caller_fp;
    return true;
}

static __always_inline __u64 link_address(const struct walk* walk, const struct call_site* site) {
    return walk->sp + site->frame_bytes - sizeof(struct frame_link);
}

static __always_inline long pop_compiled(const struct hs_jvm* jvm, struct scratch* scratch) {
    struct walk* walk = &scratch->walk;
    struct call_site site;
    if (!find_cached(jvm, walk, &site) && !look_up(jvm, walk, &site, scratch->blob)) return STOP;
    const struct frame_link* link = view_stack(scratch, link_address(walk, &site), sizeof *link);
    return pop_site(scratch, &site, link) ? GO_ON : STOP;
}

// The usual case, which needs no call.
static __always_inline bool pop_familiar(const struct hs_jvm* jvm, struct scratch* scratch) {
    struct walk* walk = &scratch->walk;
    struct call_site site;
    __u32 entry = 0;
    if (!find_entry(jvm, walk, &site, &entry) || !is_current(jvm, walk, &site)) return false;
    const struct frame_link* link = in_window(scratch, link_address(walk, &site), sizeof *link);
    if (!link) return false;
    walk->call_site = entry;
    return pop_site(scratch, &site, link);
}

// Where the kernel guards its returns against speculation, each costs more than a frame. So a step takes several.
static long step(__u32 iteration, struct loop* walker) {
    const struct hs_jvm* jvm = walker->jvm;
    struct scratch* scratch = walker->scratch;
#pragma nounroll
    for (int i = 0; i < FRAMES_PER_STEP; i++) {
        const __u64 pc = scratch->walk.pc = WITHOUT_SIGNATURE(scratch->walk.pc, jvm->layout.interpreter_low);
        if (pc >= jvm->layout.interpreter_low && pc < jvm->layout.interpreter_high) return pop_interpreted(scratch);
        if (pc == jvm->layout.call_stub_return) return pop_entry(jvm, scratch);
        if (!pop_familiar(jvm, scratch)) return pop_compiled(jvm, scratch);
    }
    return GO_ON;
}
LOOP(step, MAX_STEPS)

// Leaves the frames and flags in `scratch->stack`, and their number and hash in `scratch->walk`.
static __always_inline void walk_stack(struct hs_jvm* jvm, struct scratch* scratch, const struct hs_alloc* alloc) {
    struct loop walker = {.jvm = jvm, .scratch = scratch};
    scratch->walk = (struct walk){.stack_end = alloc->stack_end,
                                  .stack_shift = alloc->stack_shift,
                                  .code_epoch = alloc->code_epoch,
                                  .hash = jvm->salt};
    scratch->walk.site_epoch = jvm->layout.has_sweeper ? alloc->compiles : alloc->code_epoch;
    scratch->stack.flags = HS_STACK_FAILED;
    if (!alloc->stack_end) return;
    if (resume_at(scratch, (struct frame_anchor){alloc->sp, alloc->pc, alloc->fp}) == GO_ON) {
        scratch->steps_left -= repeat_step(scratch->steps_left, &walker);
    }
    if (take_page_fault() && scratch->stack.flags == HS_STACK_FAILED) scratch->stack.flags |= HS_STACK_PAGED_OUT;
    // A Method* can mean another method once classes have been unloaded or redefined.
    if (scratch->walk.interpreted)
        scratch->walk.hash = mix(scratch->walk.hash, alloc->object.class_epoch + alloc->code_epoch);
}

static long hash_frame(__u32 index, struct loop* walker) {
    struct scratch* scratch = walker->scratch;
    __u64 at = index;
    barrier_var(at);
    if (at < HS_MAX_FRAMES) scratch->walk.hash = mix(scratch->walk.hash, scratch->stack.frames[at].where);
    return GO_ON;
}
LOOP(hash_frame, HS_MAX_FRAMES)

static __always_inline __u64 virtual_flag(const struct hs_alloc* alloc) {
    return alloc->object.thread_kind != HS_PLATFORM_THREAD ? HS_STACK_VIRTUAL : 0;
}

// As `walk_stack`, for the stack that the helper took.
static __always_inline void copy_jvmti_stack(struct hs_jvm* jvm, struct scratch* scratch,
                                             const struct hs_alloc* alloc) {
    struct loop walker = {.jvm = jvm, .scratch = scratch};
    __u64 depth = alloc->jvmti_depth;
    barrier_var(depth);
    scratch->walk = (struct walk){.hash = jvm->salt};
    scratch->stack.flags = HS_STACK_JVMTI | virtual_flag(alloc) | (alloc->jvmti_truncated ? HS_STACK_TRUNCATED : 0);
    if (!alloc->jvmti_frames || depth > HS_MAX_FRAMES ||
        !read_jvm(scratch->stack.frames, depth * sizeof(struct hs_frame), alloc->jvmti_frames)) {
        scratch->stack.flags |= HS_STACK_FAILED;
        return;
    }
    scratch->walk.depth = depth;
    repeat_hash_frame(depth, &walker);
}
