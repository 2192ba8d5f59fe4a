#include "jvmti-map/search/search.h"

#include <dlfcn.h>

#include "jvmti-map/base/method_name.h"
#include "jvmti-map/instances.h"
#include "jvmti-map/search/pause.h"
#include "jvmti-map/search/walk.h"

namespace helper::search {
namespace {

/// Made at the first search and kept, empty, since disposing of one races with collectors that are clearing its tags.
jvmtiEnv* tag_environment(JNIEnv* jni) {
    static jvmtiEnv* tags;
    JavaVM* java_vm = nullptr;
    if (tags == nullptr && (jni->GetJavaVM(&java_vm) != JNI_OK ||
                            java_vm->GetEnv(reinterpret_cast<void**>(&tags), JVMTI_VERSION_11) != JNI_OK)) {
        return nullptr;
    }
    jvmtiCapabilities capabilities{};
    capabilities.can_tag_objects = 1;
    return tags->AddCapabilities(&capabilities) == JVMTI_ERROR_NONE ? tags : nullptr;
}

Outcome count(Search& search, const Command& command) {
    struct Census {
        const Classes& classes;
        Mapped<Count> counts;
        Pause pause;
    } census{search.classes, Mapped<Count>(search.classes.size()), Pause(command, search.held_bytes(), search.channel)};
    if (census.counts.capacity() == 0) return {.status = Status::kRefused};
    census.counts.resize(search.classes.size());

    jvmtiHeapCallbacks callbacks{};
    callbacks.heap_iteration_callback = [](jlong class_tag, jlong size, jlong*, jint, void* context) -> jint {
        auto& [classes, counts, pause] = *static_cast<Census*>(context);
        Count& count = counts[classes.type_of(class_tag)];
        count.objects++;
        count.bytes += size;
        if (pause.due()) pause.check(0);
        return pause.stopped() ? JVMTI_VISIT_ABORT : 0;
    };
    const Outcome outcome = census.pause.finish(search.tags->IterateThroughHeap(0, nullptr, &callbacks, &census));
    search.channel.send(Content::kCounts, census.counts.all());
    return outcome;
}

Outcome collect() {
    const uint64_t start_ns = now_ns();
    instances.forced_gc.collect();
    return {.pause_ns = now_ns() - start_ns};
}

void send_method_name(JNIEnv* jni, jmethodID method, const Classes& classes, Channel& channel) {
    // The method has left the stack by now, and its id can crash the JVM while its class unloads (JDK-8268364).
    const JniScope scope(jni);
    if (method == nullptr || !classes.hold_all()) return;
    const MethodName name(jni, method);
    channel.send_text(name.class_signature());
    channel.send_text(name.name());
}

Outcome obey(JNIEnv* jni, Search& search, const Command& command) {
    const std::span ids(command.ids, command.id_count);
    switch (command.verb) {
        case Verb::kAimAtObjects:
            search.targets.add(ids);
            return {.targets = search.targets.size()};
        case Verb::kAimAtClasses:
            for (const uint64_t type : ids) search.classes[search.classes.type_of(type)].aimed = true;
            return {};
        case Verb::kForbidClasses:
            for (const uint64_t type : ids) {
                if (search.classes.forbid(search.classes.type_of(type))) return {.status = Status::kForbidden};
            }
            return {};
        case Verb::kWalk:
            return command.limit_bytes >= kLeastMemoryBytes ? walk(search, command) : Outcome{Status::kRefused};
        case Verb::kCount:
            return count(search, command);
        case Verb::kCollect:
            return collect();
        case Verb::kNameField:
            search.classes.send_field_name(command.type, command.member, search.channel);
            return {};
        case Verb::kNameMethod:
            send_method_name(jni, search.methods.at(command.member), search.classes, search.channel);
            return {};
        default:
            return {.status = Status::kRefused};
    }
}

/// glibc keeps what HotSpot has freed after a walk, which would hide it from the next one's limit. musl does not.
void return_freed_memory() {
    if (void* trim = dlsym(RTLD_DEFAULT, "malloc_trim")) reinterpret_cast<int (*)(size_t)>(trim)(0);
}

/// The other consumers still get their collections and deaths. Entries are not reused, since targets refer to them.
void report_to_others(JNIEnv* jni) {
    instances.batcher.flush(instances.pauses);
    instances.gc_events.drain_after_safepoint(jni);
    instances.cycles.poll(jni);
}

void conclude(Channel& channel, Outcome outcome) {
    heap::publish_usage();
    outcome.heap_used_bytes = heapsnoop_state.heap_used_bytes;
    channel.send(Content::kOutcome, std::span(&outcome, 1));
}

}  // namespace

void serve(JNIEnv* jni, int lease_fd) {
    Channel channel(lease_fd, jni, report_to_others);
    jvmtiEnv* tags = tag_environment(jni);
    if (tags == nullptr) return conclude(channel, {.status = Status::kRefused});
    Search search{tags, channel, Classes(jni, tags, channel), Targets(jni, tags)};
    if (!search.classes.whole()) return conclude(channel, {.status = Status::kRefused});
    conclude(channel, {});
    for (Command command{}; channel.receive(command) && command.verb != Verb::kEnd;) {
        const Outcome outcome = obey(jni, search, command);
        if (command.verb == Verb::kWalk || command.verb == Verb::kCount) return_freed_memory();
        conclude(channel, outcome);
    }
}

}  // namespace helper::search
