// A library that Mallocs and Mixed load and unload.
#include <jni.h>

#include <cstdlib>
#include <new>

extern "C" {

/// libstdc++ makes the call of malloc, so it is sampled however new this library is.
[[gnu::noinline, gnu::visibility("hidden")]] void first_version(size_t bytes) {
    void* volatile block = ::operator new(bytes);
    ::operator delete(block);
}

[[gnu::noinline, gnu::visibility("hidden")]] jbyteArray first_version_of_array(JNIEnv* jni) {
    jbyteArray volatile array = jni->NewByteArray(1008);
    return array;
}

void plugin_make_array(JNIEnv* jni) { jni->DeleteLocalRef(first_version_of_array(jni)); }

void* plugin_allocate(size_t bytes) {
    first_version(bytes);
    return malloc(bytes);
}
}
