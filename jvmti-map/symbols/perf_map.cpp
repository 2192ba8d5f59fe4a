#include "jvmti-map/symbols/perf_map.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "jvmti-map/base/method_name.h"

namespace helper {
namespace {

constexpr jvmtiEvent kCodeEvents[] = {JVMTI_EVENT_DYNAMIC_CODE_GENERATED, JVMTI_EVENT_COMPILED_METHOD_LOAD};

}  // namespace

void PerfMap::add_code(const void* code, jint size_bytes, char* name) {
    std::replace_if(
        name, name + strlen(name), [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
    char line[HS_MAX_TEXT_BYTES + 64];
    const int length = snprintf(line, sizeof line, "%lx %x %s\n", reinterpret_cast<uintptr_t>(code), size_bytes, name);
    map_.append({{line, static_cast<size_t>(length)}});
    dump_.add_code(code, size_bytes, name);
}

void PerfMap::listen(bool on) {
    if (on == listening_) return;
    listening_ = on;
    jvmtiCapabilities capabilities{};
    capabilities.can_generate_compiled_method_load_events = 1;
    if (on) jvmti->AddCapabilities(&capabilities);
    for (const jvmtiEvent event : kCodeEvents) set_event(event, on);
}

bool PerfMap::keep(uint32_t wants) {
    if ((wants & HS_WANT_PERF_MAP) == 0) map_.close();
    if ((wants & HS_WANT_JITDUMP) == 0) dump_.file().close();
    const bool new_map = (wants & HS_WANT_PERF_MAP) != 0 && !map_.is_open();
    const bool new_dump = (wants & HS_WANT_JITDUMP) != 0 && !dump_.file().is_open();
    if (new_map) map_.create("perf", "map");
    if (new_dump) dump_.create();
    listen(map_.is_open() || dump_.file().is_open());
    if (new_map || new_dump) {
        for (const jvmtiEvent event : kCodeEvents) jvmti->GenerateEvents(event);
    }
    const int map_error = new_map ? map_.remove_if_failed() : 0;
    const int dump_error = new_dump ? dump_.file().remove_if_failed() : 0;
    errno = map_error != 0 ? map_error : dump_error;
    return errno == 0;
}

void PerfMap::add_method(jmethodID method, const void* code, jint size_bytes) {
    JNIEnv* jni = nullptr;
    if (java_vm_->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_8) != JNI_OK) return;
    const MethodName names(jni, method);
    const auto length = static_cast<int>(strlen(names.class_signature()));
    if (length < 2) return;
    char name[HS_MAX_TEXT_BYTES];
    snprintf(name, sizeof name, "%.*s.%s", length - 2, names.class_signature() + 1, names.name());
    std::replace(name, name + strlen(name), '/', '.');
    add_code(code, size_bytes, name);
}

void PerfMap::add_stub(const char* name, const void* code, jint size_bytes) {
    char copy[HS_MAX_TEXT_BYTES];
    snprintf(copy, sizeof copy, "%s", name);
    add_code(code, size_bytes, copy);
}

}  // namespace helper
