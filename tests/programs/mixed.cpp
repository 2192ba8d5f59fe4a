// The native half of Mixed. It is built with -O2, so it has no frame pointers.
#include <alloca.h>
#include <dlfcn.h>
#include <jni.h>

#include <cstring>
#include <thread>

namespace mixed {

volatile int calls;  // counted after each call, so that none is a tail call

[[gnu::noinline]] void new_array(JNIEnv* jni) {
    jni->DeleteLocalRef(jni->NewByteArray(1008));
    calls = calls + 1;
}

[[gnu::noinline]] void with_dynamic_frame(JNIEnv* jni, int bytes) {
    auto* volatile room = static_cast<char*>(alloca(bytes));
    std::memset(room, 0, bytes);
    new_array(jni);
    calls = calls + 1;
}

[[gnu::noinline]] void call_java(JNIEnv* jni, jclass type) {
    jni->CallStaticVoidMethod(type, jni->GetStaticMethodID(type, "calledBack", "()V"));
    calls = calls + 1;
}

[[gnu::noinline]] void own_thread(JavaVM* vm, int times) {
    JNIEnv* jni = nullptr;
    vm->AttachCurrentThread(reinterpret_cast<void**>(&jni), nullptr);
    jclass type = jni->FindClass("Mixed");
    for (int i = 0; i < times; i++) call_java(jni, type);
    vm->DetachCurrentThread();
}

}  // namespace mixed

extern "C" JNIEXPORT void JNICALL Java_Mixed_allocate(JNIEnv* jni, jclass, jint frame_bytes) {
    mixed::with_dynamic_frame(jni, frame_bytes);
    mixed::calls = mixed::calls + 1;
}

extern "C" JNIEXPORT void JNICALL Java_Mixed_callBack(JNIEnv* jni, jclass type) {
    mixed::call_java(jni, type);
    mixed::calls = mixed::calls + 1;
}

/// Loads the library in place of the last one, and lets it make 1 MiB of arrays.
extern "C" JNIEXPORT void JNICALL Java_Mixed_visit(JNIEnv* jni, jclass, jstring path) {
    static void* library;
    if (library != nullptr) dlclose(library);
    const char* text = jni->GetStringUTFChars(path, nullptr);
    library = dlopen(text, RTLD_NOW);
    jni->ReleaseStringUTFChars(path, text);
    const auto make_array = reinterpret_cast<void (*)(JNIEnv*)>(dlsym(library, "plugin_make_array"));
    for (int i = 0; i < 1024; i++) make_array(jni);
}

extern "C" JNIEXPORT void JNICALL Java_Mixed_fromOwnThread(JNIEnv* jni, jclass, jint times) {
    JavaVM* vm = nullptr;
    jni->GetJavaVM(&vm);
    std::thread(mixed::own_thread, vm, times).join();
}
