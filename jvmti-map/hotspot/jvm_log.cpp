#include "jvmti-map/hotspot/jvm_log.h"

#include <dlfcn.h>

#include <climits>
#include <cstdio>
#include <initializer_list>

#include "jvmti-map/hotspot/layout.h"

namespace helper::hotspot {
namespace {

using Execute = JvmLog::Execute;
using Result = JvmLog::Result;

constexpr const char* kStreams[] = {"stdout", "stderr"};  // HotSpot's outputs #0 and #1
constexpr size_t kStreamCount = sizeof kStreams / sizeof *kStreams;

struct LogSetting {
    char level[16];
    char decorators[256];

    bool is(const char* name) const { return strcmp(level, name) == 0; }
};

/// The JDK's own binding of its diagnostic commands. HotSpot's table behind it differs from update to update.
Execute load_binding(JNIEnv* jni) {
    Dl_info libjvm{};
    JavaVM* java_vm = nullptr;
    if (dladdr(libjvm_symbol("JVM_MaxMemory"), &libjvm) == 0 || jni->GetJavaVM(&java_vm) != JNI_OK) return nullptr;
    const char* name = strrchr(libjvm.dli_fname, '/');
    if (name == nullptr) return nullptr;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/../libmanagement_ext.so", static_cast<int>(name - libjvm.dli_fname),
             libjvm.dli_fname);
    void* library = dlopen(path, RTLD_NOW);
    if (library == nullptr) return nullptr;
    // It only looks that table up, so the JVM may call it again.
    const auto on_load = reinterpret_cast<jint (*)(JavaVM*, void*)>(dlsym(library, "JNI_OnLoad"));
    const JniScope scope(jni);
    if (on_load == nullptr || on_load(java_vm, nullptr) < 0) return nullptr;
    return reinterpret_cast<Execute>(
        dlsym(library, "Java_com_sun_management_internal_DiagnosticCommandImpl_executeDiagnosticCommand"));
}

/// Owns what a diagnostic command has printed.
class Reply {
public:
    Reply(JNIEnv* jni, Execute execute, const char* command) : jni_(jni), scope_(jni) {
        jstring line = jni->NewStringUTF(command);
        if (line != nullptr) string_ = execute(jni, nullptr, line);
        if (jni->ExceptionCheck() == JNI_FALSE && string_ != nullptr) text_ = jni->GetStringUTFChars(string_, nullptr);
    }
    ~Reply() {
        if (text_ != nullptr) jni_->ReleaseStringUTFChars(string_, text_);
    }

    /// Null if the command has thrown.
    const char* text() const { return text_; }

private:
    JNIEnv* jni_;
    JniScope scope_;
    jstring string_ = nullptr;
    const char* text_ = nullptr;
};

/// Reads a line such as " #0: stdout all=warning,gc*=info uptime,level,tags". The last selection that matches counts.
bool parse(const char* listing, size_t stream, LogSetting& setting) {
    char start[32];
    snprintf(start, sizeof start, "#%zu: %s ", stream, kStreams[stream]);
    const char* at = strstr(listing, start);
    if (at == nullptr) return false;
    setting = {};
    at += strlen(start);
    do {
        const int length = static_cast<int>(strcspn(at, ", \n"));
        for (const char* tags : {"all=", "jvmti=", "jvmti*="}) {
            const int skipped = static_cast<int>(strlen(tags));
            if (strncmp(at, tags, skipped) != 0) continue;
            snprintf(setting.level, sizeof setting.level, "%.*s", length - skipped, at + skipped);
        }
        at += length;
    } while (*at++ == ',');
    if (at[-1] != ' ') return false;
    const size_t length = strcspn(at, " \n");
    if (length == 0 || length >= sizeof setting.decorators) return false;
    memcpy(setting.decorators, at, length);
    return setting.level[0] != '\0';
}

Result read_settings(JNIEnv* jni, Execute execute, LogSetting (&settings)[kStreamCount]) {
    if (execute == nullptr) return Result::kImpossible;
    const Reply listing(jni, execute, "VM.log list");
    if (listing.text() == nullptr) return Result::kFailed;
    for (size_t stream = 0; stream < kStreamCount; stream++) {
        if (!parse(listing.text(), stream, settings[stream])) return Result::kImpossible;
    }
    return Result::kDone;
}

/// HotSpot resets the decorators unless they are given, and prints nothing if all is well.
bool set_level(JNIEnv* jni, Execute execute, size_t stream, const LogSetting& setting, const char* level) {
    char command[sizeof setting.decorators + 64];
    snprintf(command, sizeof command, "VM.log output=%s what=jvmti=%s decorators=%s", kStreams[stream], level,
             setting.decorators);
    const Reply reply(jni, execute, command);
    return reply.text() != nullptr && reply.text()[0] == '\0';
}

}  // namespace

Result JvmLog::mute(JNIEnv* jni) {
    if (execute_ == nullptr) execute_ = load_binding(jni);
    LogSetting settings[kStreamCount];
    if (const Result result = read_settings(jni, execute_, settings); result != Result::kDone) return result;
    for (const LogSetting& setting : settings) {
        if (!setting.is("off") && !setting.is("error") && !setting.is("warning")) return Result::kImpossible;
    }
    for (size_t stream = 0; stream < kStreamCount; stream++) {
        if (settings[stream].is("off")) continue;
        muted_levels_[stream] = settings[stream].is("error") ? "error" : "warning";
        if (!set_level(jni, execute_, stream, settings[stream], "off")) return Result::kFailed;
    }
    return Result::kDone;
}

Result JvmLog::restore(JNIEnv* jni) {
    LogSetting settings[kStreamCount];
    if (read_settings(jni, execute_, settings) != Result::kDone) return Result::kFailed;
    for (size_t stream = 0; stream < kStreamCount; stream++) {
        const char*& level = muted_levels_[stream];
        if (level != nullptr && settings[stream].is("off") &&
            !set_level(jni, execute_, stream, settings[stream], level)) {
            return Result::kFailed;
        }
        level = nullptr;
    }
    return Result::kDone;
}

}  // namespace helper::hotspot
