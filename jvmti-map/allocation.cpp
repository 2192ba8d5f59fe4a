#include "jvmti-map/allocation.h"

#include <algorithm>
#include <optional>

#include "jvmti-map/instances.h"
#include "jvmti-map/sampling/chance.h"
#include "jvmti-map/sampling/native_frame.h"

namespace helper::allocation {
namespace {

/// JVMTI gives no reference to a value object (JDK 28). Such objects are small, so it is the last one in the TLAB.
uintptr_t address_of(JNIEnv* jni, jobject object, uint64_t size_bytes) {
    return object != nullptr ? hotspot::raw_address(object) : JavaThread(jni).tlab_top() - size_bytes;
}

[[gnu::noinline]] hs_thread_kind kind_of_virtual(JNIEnv* jni, jthread thread) {
    return instances.continuation_fields.is_all_on_stack(jni, thread) ? HS_VIRTUAL_ON_STACK : HS_VIRTUAL_PARTLY_IN_HEAP;
}

bool needs_jvmti_stack(hs_thread_kind kind) {
    if (kind == HS_PLATFORM_THREAD) return instances.filter.wants_jvmti_stacks;
    return kind == HS_VIRTUAL_PARTLY_IN_HEAP || instances.filter.wants_virtual_jvmti_stacks;
}

[[gnu::noinline, gnu::flatten]] void take_sample(JNIEnv* jni, jthread thread, jobject object, jclass type,
                                                 uint64_t size_bytes, PerThread& own, const Sampler::Weight& weight,
                                                 uint32_t interval_bytes) {
    PauseCounters& pauses = instances.pauses;
    tables.class_names.prefetch(type);
    tables.watched.prefetch();
    __builtin_prefetch(reinterpret_cast<const void*>(heapsnoop_state.class_epoch_address));
    const JavaThread java_thread(jni);
    const AddressEpoch epoch = AddressEpoch::now(pauses);
    const ThreadIdentity identity(jni, thread, instances.thread_fields, own.identity, epoch, pauses);
    const ClassName class_name(jni, type, tables.class_names, epoch, pauses);
    const hs_thread_kind thread_kind = identity.is_virtual() ? kind_of_virtual(jni, thread) : HS_PLATFORM_THREAD;

    const uint64_t weight_bytes = std::max<uint64_t>(to_bytes(weight.bytes), interval_bytes);
    hs_alloc alloc{
        .object = {.id = ++instances.filter.last_id,
                   .time_ns = now_ns(),
                   .size_bytes = size_bytes,
                   .weight_bytes = weight_bytes,
                   .java_thread_id = identity.java_id(),
                   .space = static_cast<uint8_t>(heap::birth_space(address_of(jni, object, size_bytes), size_bytes)),
                   .in_tlab = weight.in_tlab,
                   .bias_percent = instances.sampler.adapt(own.draw, java_thread, size_bytes, weight_bytes),
                   .thread_kind = static_cast<uint8_t>(thread_kind)},
        .priority_bytes = to_bytes(weight.priority_bytes),
        .type = class_name.text(),
        .thread_name = identity.name(),
    };
    read_epochs(alloc);
    java_thread.read_anchor(alloc);
    if (instances.filter.wants_native_frames) alloc.native = own_native_frame();
    JvmtiStack stack;
    if (needs_jvmti_stack(thread_kind)) stack.take(jni, tables.known_frames, alloc);

    const WatchedSet::Admission admission(tables.watched, jni, object, alloc);
    if (hotspot::layout.collector == vmstructs::Collector::kGenerationalZ && admission.is_admitted())
        instances.z_follower.admit(jni, object, alloc.object.watch_slot);
    instances.batcher.post(alloc, pauses);
    pauses.sampled.store(true, std::memory_order_relaxed);
    if (admission.crowds()) instances.wakeup.send();
}

}  // namespace

void init() {
    instances.batcher.set_stacks(ThreadStacks::of_this_process());
    instances.compiles_counter = hotspot::layout.counters.compiles;
    const uintptr_t unloaded_classes = hotspot::layout.counters.unloaded_classes;
    heapsnoop_state.class_epoch_address =
        unloaded_classes != 0 ? unloaded_classes : reinterpret_cast<uintptr_t>(&instances.pauses.class_epoch);
    // A concurrent cycle unloads only classes that were on no stack since its first pause, and only after its second.
    heapsnoop_state.class_epoch_slack = unloaded_classes == 0 && heap::tracking() != heap::Tracking::kInPause ? 1 : 0;
}

void configure(uint32_t interval_bytes, uint32_t wants) {
    instances.filter.wants_jvmti_stacks = (wants & HS_WANT_JVMTI_STACKS) != 0;
    instances.filter.wants_virtual_jvmti_stacks = (wants & HS_WANT_VIRTUAL_JVMTI_STACKS) != 0;
    instances.filter.wants_native_frames = (wants & HS_WANT_NATIVE) != 0;
    instances.filter.interval_bytes = interval_bytes;
}

void read_epochs(hs_alloc& alloc) {
    alloc.object.class_epoch = hotspot::read_counter(heapsnoop_state.class_epoch_address);
    alloc.code_epoch = instances.pauses.code_epoch + heap::unannounced_collections();
    alloc.compiles = hotspot::read_counter(instances.compiles_counter);
}

bool idle() { return instances.filter.in_flight == 0; }

[[gnu::flatten]] void JNICALL on_sample(jvmtiEnv*, JNIEnv* jni, jthread thread, jobject object, jclass type,
                                        jlong size_bytes) {
    PerThread& own = this_thread();
    SampleFilter& filter = instances.filter;
    const Sampler::Weight weight =
        instances.sampler.weigh(own.draw, JavaThread(jni), address_of(jni, object, size_bytes), size_bytes);
    const uint32_t interval_bytes = filter.interval_bytes.load(std::memory_order_relaxed);
    if (weight.priority_bytes < interval_bytes) return;
    filter.in_flight++;
    if (interval_bytes != 0 && filter.interval_bytes != 0) {
        std::optional<off_heap::OwnAllocations> unsampled;
        if (filter.samples_off_heap) unsampled.emplace(tables.off_heap.threads);
        take_sample(jni, thread, object, type, size_bytes, own, weight, interval_bytes);
    }
    filter.in_flight--;
}

}  // namespace helper::allocation
