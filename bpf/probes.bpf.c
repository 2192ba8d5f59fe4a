// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The programs on the helper's probes. One set serves any number of JVMs; each runs on the JVM's own thread.
#include "bpf/walker.h"

char LICENSE[] SEC("license") = "GPL";

// The interval doubles once the ring is half full, and again for each further 64th of it that fills. A loader that
// falls behind gets fewer and heavier samples, and the ring does not fill.
static __always_inline __u64 lag_interval(const struct hs_jvm* jvm, __u64 interval_bytes, __u64 backlog) {
    const __u64 filled = pressure(jvm, backlog);
    if (filled < 32) return interval_bytes;
    const __u64 doublings = filled - 31;
    return interval_bytes << (doublings < 32 ? doublings : 32);
}

static __always_inline bool send_text(struct hs_jvm* jvm, struct scratch* scratch, const struct hs_text* text,
                                      __u32 kind, __u64 key) {
    __u64 length = text->length;
    barrier_var(length);
    if (length > HS_MAX_TEXT_BYTES || !read_jvm(scratch->text.bytes, length, text->address)) return false;
    scratch->text.record = (struct hs_record){kind, jvm->session};
    scratch->text.key = key;
    return send(jvm, &scratch->text, offsetof(struct hs_text_record, bytes) + length);
}

static __always_inline __u64* known_text(const struct hs_jvm* jvm, const struct hs_text* text) {
    return known_slot(&known_texts, KNOWN_TEXTS, mix(jvm->salt, text->key));
}

// An id counts as known only once its record is in the ring.
static __always_inline __u64 text_id(struct hs_jvm* jvm, struct scratch* scratch, const struct hs_text* text) {
    const __u64 id = mix(jvm->salt, text->key);
    __u64* known = known_text(jvm, text);
    if (known && *known != id && scratch && send_text(jvm, scratch, text, HS_RECORD_TEXT, id)) *known = id;
    return id;
}

static __noinline bool send_stack(struct hs_jvm* jvm, struct scratch* scratch, __u64 id, __u64 class_epoch) {
    __u64 depth = scratch->walk.depth;
    barrier_var(depth);
    if (depth > HS_MAX_FRAMES) return false;
    scratch->stack.record = (struct hs_record){HS_RECORD_STACK, jvm->session};
    scratch->stack.id = id;
    scratch->stack.class_epoch = class_epoch;
    scratch->stack.code_epoch = scratch->walk.code_epoch;
    if (!send(jvm, &scratch->stack, offsetof(struct hs_stack_record, frames) + depth * sizeof(struct hs_frame)))
        return false;
    __sync_fetch_and_add(&jvm->new_stacks, 1);
    if (jvm->new_stacks >= jvm->stacks_per_wakeup) wake_loader(jvm);
    return true;
}

static __always_inline __u64 stack_id(struct hs_jvm* jvm, struct scratch* scratch, __u64 class_epoch) {
    const __u64 id = mix(scratch->walk.hash, scratch->stack.flags);
    __u64* last = &recent.stacks[bucket(id >> 32, RECENT_STACKS)];
    if (*last == id) return id;
    __u64* known = known_slot(&known_stacks, KNOWN_STACKS, id);
    if (!known) return id;
    if (*known != id && !send_stack(jvm, scratch, id, class_epoch)) return 0;
    return *last = *known = id;
}

// The cursor is the shift from the stack to its copy.
static long send_native_run(__u32 index, struct loop* context) {
    struct scratch* scratch = context->scratch;
    __u64 at = index;
    barrier_var(at);
    if (at >= HS_MAX_NATIVE_RUNS) return STOP;
    struct hs_native_record* record = &scratch->native;
    record->index = at;
    record->run = scratch->runs[at];
    __u64 bytes = record->run.end - record->run.innermost.sp;
    if (bytes > HS_MAX_NATIVE_BYTES) bytes = HS_MAX_NATIVE_BYTES;
    if (read_jvm(record->stack, bytes, record->run.innermost.sp + context->cursor))
        send(context->jvm, record, offsetof(struct hs_native_record, stack) + bytes);
    return GO_ON;
}
LOOP(send_native_run, HS_MAX_NATIVE_RUNS)

// Native code may have no frame pointers, so the loader unwinds copies of its stack.
static __always_inline void send_native_runs(struct hs_jvm* jvm, struct scratch* scratch, const struct hs_alloc* alloc,
                                             __u32 gaps) {
    struct loop context = {jvm, scratch, alloc->stack_shift};
    scratch->runs[0] = (struct hs_native_run){alloc->native, alloc->sp ? alloc->sp : alloc->stack_end};
    scratch->native.record = (struct hs_record){HS_RECORD_NATIVE, jvm->session};
    scratch->native.object_id = alloc->object.id;
    repeat_send_native_run(gaps < HS_MAX_NATIVE_RUNS ? gaps + 1 : HS_MAX_NATIVE_RUNS, &context);
}

static __always_inline void take_stacks(struct hs_jvm* jvm, struct scratch* scratch, union sample* sample) {
    const struct hs_alloc* alloc = &sample->alloc;
    __u32 gaps = 0;
    const __u32 mode = alloc->object.thread_kind == HS_PLATFORM_THREAD    ? jvm->stack_mode
                       : alloc->object.thread_kind == HS_VIRTUAL_ON_STACK ? jvm->virtual_stack_mode
                                                                          : HS_STACKS_JVMTI;
    const bool walks = mode != HS_STACKS_JVMTI;
    if (walks) {
        walk_stack(jvm, scratch, alloc);
        scratch->stack.flags |= virtual_flag(alloc);
        sample->record.stack_id = stack_id(jvm, scratch, alloc->object.class_epoch);
        gaps = scratch->walk.gaps;
    }
    if (mode != HS_STACKS_AUTO) {
        copy_jvmti_stack(jvm, scratch, alloc);
        const __u64 id = stack_id(jvm, scratch, 0);
        sample->record.other_stack_id = walks ? id : 0;
        if (!walks) sample->record.stack_id = id;
    }
    if ((jvm->wants_native || HS_IS_OFF_HEAP(alloc->object.space)) && alloc->native.sp)
        send_native_runs(jvm, scratch, alloc, gaps);
}

static __always_inline __u64 at_least(__u64 value, __u64 floor) { return value > floor ? value : floor; }

static __always_inline struct live_object* live_entry(const struct hs_jvm* jvm, __u32 watch_slot) {
    return entry_at(&live_objects, (jvm->live_offset + watch_slot) % HS_LIVE_ENTRIES);
}

// The cursor is the address of the next sample. The scratch may be null.
static long on_sample(__u32 index, struct loop* chain) {
    struct hs_jvm* jvm = chain->jvm;
    struct scratch* scratch = chain->scratch;
#ifdef BASIC
    union sample* sample = &scratch->sample;
#else
    union sample on_stack, *sample = &on_stack;
#endif
    sample->record.stack_id = sample->record.other_stack_id = 0;
    struct hs_object* object = &sample->alloc.object;
    if (!read_jvm(&sample->alloc, sizeof sample->alloc, chain->cursor)) {
        __sync_fetch_and_add(&jvm->lost_samples, 1);
        return STOP;
    }
    chain->cursor = sample->alloc.next;
    const long verdict = chain->cursor ? GO_ON : STOP;
    const __u64 wanted = HS_IS_OFF_HEAP(object->space) ? jvm->off_heap_interval_bytes : jvm->interval_bytes;
    if (!wanted || sample->alloc.priority_bytes < wanted) return verdict;
    if (index == 2) warm_recent();  // a shorter chain would not earn it back
    warm(known_text(jvm, &sample->alloc.type));
    warm(known_text(jvm, &sample->alloc.thread_name));
    warm(live_entry(jvm, object->watch_slot));
    warm(entry_at(&call_sites, 0));
    const __u64 backlog = ring_backlog();
    const __u64 interval = lag_interval(jvm, wanted, backlog);
    if (sample->alloc.priority_bytes < interval) {
        __sync_fetch_and_add(&jvm->thinned_samples, 1);
        return verdict;
    }
    object->weight_bytes = at_least(object->weight_bytes, interval);
    object->watch_weight_bytes =
        jvm->wants_live && object->watch_weight_bytes ? at_least(object->watch_weight_bytes, interval) : 0;

    sample->record.record = (struct hs_record){HS_RECORD_SAMPLE, jvm->session};
    sample->record.type_id = text_id(jvm, scratch, &sample->alloc.type);
    sample->record.thread_name_id = text_id(jvm, scratch, &sample->alloc.thread_name);
    if (scratch) take_stacks(jvm, scratch, sample);
    if (!send_behind(backlog, jvm, &sample->record, sizeof sample->record)) {
        __sync_fetch_and_add(&jvm->lost_samples, 1);
        __sync_fetch_and_add(&jvm->lost_bytes, object->weight_bytes);
    } else if (object->watch_weight_bytes && !HS_IS_OFF_HEAP(object->space)) {
        struct live_object* live = live_entry(jvm, object->watch_slot);
        if (live) *live = (struct live_object){object->id, jvm->session};
    }
    return verdict;
}
LOOP(on_sample, HS_MAX_CHAINED)

static __always_inline int on_alloc(struct hs_jvm* jvm, struct pt_regs* registers) {
    struct loop chain = {jvm, claim_scratch(), SIXTH_ARGUMENT(registers)};
    if (chain.scratch) chain.scratch->steps_left = MAX_STEPS;
    repeat_on_sample(HS_MAX_CHAINED, &chain);
    if (chain.scratch) release_scratch(chain.scratch);
    return 0;
}

// The other probes are not inlined. A chain of calls has 512 bytes of stack in all, and a sample needs them.
static __noinline int on_frame(struct hs_jvm* jvm, struct pt_regs* registers) {
    struct hs_text text;
    if (!read_jvm(&text, sizeof text, FIRST_ARGUMENT(registers))) return 0;
    struct scratch* scratch = claim_scratch();
    if (!scratch) return 0;
    send_text(jvm, scratch, &text, HS_RECORD_FRAME, text.key);
    release_scratch(scratch);
    return 0;
}

// A collection may unload classes, so the loader has to name the frames in the ring now.
static __always_inline int on_pause(struct hs_jvm* jvm) {
    if (jvm->new_stacks) wake_loader(jvm);
    return 0;
}

static __noinline int on_gc(struct hs_jvm* jvm, struct pt_regs* registers) {
    struct hs_gc_record record = {.record = {HS_RECORD_GC, jvm->session}};
    if (read_jvm(&record.gc, sizeof record.gc, FIRST_ARGUMENT(registers))) send(jvm, &record, sizeof record);
    return 0;
}

// Keeps the changes that may be to this consumer's objects, at the front of the batch.
static long filter_change(__u32 index, struct loop* context) {
    struct hs_batch* batch = &context->scratch->batch.batch;
    __u64 from = index, to = batch->header.count;
    barrier_var(from);
    barrier_var(to);
    if (from >= HS_BATCH_CHANGES || to >= HS_BATCH_CHANGES) return STOP;
    const struct hs_change change = batch->changes[from];
    // The entry may have gone to another JVM, or to a later object. Then the loader decides.
    struct live_object* live = live_entry(context->jvm, change.watch_slot);
    const bool owned = live && live->owner == (__u16)context->jvm->session;
    const bool unsampled = live && (live->id == 0 || (owned && live->id < change.id));
    if (HS_IS_OFF_HEAP(change.space) ? !context->jvm->off_heap_interval_bytes
                                     : unsampled && !context->jvm->wants_all_changes)
        return GO_ON;
    batch->changes[to] = change;
    batch->header.count = to + 1;
    return GO_ON;
}
LOOP(filter_change, HS_BATCH_CHANGES)

// Only as far as it is filled, since the rest may lie in a page that the helper has never touched.
static __always_inline bool read_batch(struct hs_batch* batch, __u64 address) {
    if (!read_jvm(&batch->header, sizeof batch->header, address)) return false;
    __u64 count = batch->header.count;
    barrier_var(count);
    return count <= HS_BATCH_CHANGES &&
           read_jvm(batch->changes, count * sizeof(struct hs_change), address + offsetof(struct hs_batch, changes));
}

// A batch that is left out shows as a gap, which the loader repairs with a resync once it has caught up.
static __noinline int on_batch(struct hs_jvm* jvm, struct pt_regs* registers) {
    struct scratch* scratch = claim_scratch();
    if (!scratch) return 0;
    struct hs_batch_record* record = &scratch->batch;
    if (read_batch(&record->batch, FIRST_ARGUMENT(registers))) {
        struct loop context = {.jvm = jvm, .scratch = scratch};
        const __u32 offered = record->batch.header.count;
        record->batch.header.count = 0;
        repeat_filter_change(offered, &context);
        record->record = (struct hs_record){HS_RECORD_BATCH, jvm->session};
        __u64 kept = record->batch.header.count;
        barrier_var(kept);
        if (kept <= HS_BATCH_CHANGES && pressure(jvm, ring_backlog()) < 32) {
            send(jvm, record, offsetof(struct hs_batch_record, batch.changes) + kept * sizeof(struct hs_change));
        }
    }
    release_scratch(scratch);
    return 0;
}

// One program for all probes, so that they can be attached and detached at once.
SEC(PROBE_SECTION)
int on_probe(struct pt_regs* registers) {
    const __u64 cookie = probe_cookie(registers);
    struct hs_jvm* jvm = entry_at(&jvms, cookie);
    if (!jvm) return 0;
    switch (cookie >> 32) {
        case HS_PROBE_ALLOC:
            return on_alloc(jvm, registers);
        case HS_PROBE_FRAME:
            return on_frame(jvm, registers);
        case HS_PROBE_PAUSE:
            return on_pause(jvm);
        case HS_PROBE_GC:
            return on_gc(jvm, registers);
        default:
            return on_batch(jvm, registers);
    }
}
