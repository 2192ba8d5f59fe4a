#include "jvmti-map/perf_map.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>

#include "jvmti-map/method_name.h"

namespace helper::perf_map {
namespace {

JavaVM* owner;
std::atomic<int> map_fd = -1, writers, write_error;

void write_line(const void* code, jint size_bytes, char* name) {
    std::replace_if(
        name, name + strlen(name), [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
    char line[HS_MAX_TEXT_BYTES + 64];
    const int length = snprintf(line, sizeof line, "%lx %x %s\n", reinterpret_cast<uintptr_t>(code), size_bytes, name);
    writers++;
    if (const int fd = map_fd; fd >= 0 && write(fd, line, length) < 0) write_error = errno;
    writers--;
}

void close_map() {
    set_event(JVMTI_EVENT_COMPILED_METHOD_LOAD, false);
    set_event(JVMTI_EVENT_DYNAMIC_CODE_GENERATED, false);
    const int fd = map_fd.exchange(-1);
    while (writers != 0) usleep(1000);
    close(fd);
}

bool open_map() {
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    // A fresh file, so that nobody else's link or file in /tmp is written through.
    unlink(path);
    map_fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0644);
    if (map_fd < 0) return false;
    write_error = 0;
    jvmtiCapabilities capabilities{};
    capabilities.can_generate_compiled_method_load_events = 1;
    if (jvmti->AddCapabilities(&capabilities) != JVMTI_ERROR_NONE) write_error = ENOTSUP;
    for (const jvmtiEvent event : {JVMTI_EVENT_DYNAMIC_CODE_GENERATED, JVMTI_EVENT_COMPILED_METHOD_LOAD}) {
        set_event(event, true);
        jvmti->GenerateEvents(event);
    }
    if (write_error == 0) return true;
    close_map();
    unlink(path);
    errno = write_error;
    return false;
}

}  // namespace

void init(JavaVM* java_vm) { owner = java_vm; }

bool set_enabled(bool enabled) {
    if (enabled == (map_fd >= 0)) return true;
    if (enabled) return open_map();
    close_map();
    return true;
}

void JNICALL on_method(jvmtiEnv*, jmethodID method, jint size_bytes, const void* code, jint,
                       const jvmtiAddrLocationMap*, const void*) {
    JNIEnv* jni = nullptr;
    if (owner->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_8) != JNI_OK) return;
    const MethodName names(jni, method);
    const auto length = static_cast<int>(strlen(names.class_signature()));
    if (length < 2) return;
    char name[HS_MAX_TEXT_BYTES];
    snprintf(name, sizeof name, "%.*s.%s", length - 2, names.class_signature() + 1, names.name());
    std::replace(name, name + strlen(name), '/', '.');
    write_line(code, size_bytes, name);
}

void JNICALL on_stub(jvmtiEnv*, const char* name, const void* code, jint size_bytes) {
    char copy[HS_MAX_TEXT_BYTES];
    snprintf(copy, sizeof copy, "%s", name);
    write_line(code, size_bytes, copy);
}

}  // namespace helper::perf_map
