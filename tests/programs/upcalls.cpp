// The native half of StackShapes: Java calls C++, which calls Java again.
#include <jni.h>

extern "C" JNIEXPORT void JNICALL Java_StackShapes_throughNative(JNIEnv* jni, jclass type, jint levels) {
    jni->CallStaticVoidMethod(type, jni->GetStaticMethodID(type, "upcall", "(I)V"), levels);
}

extern "C" JNIEXPORT jbyteArray JNICALL Java_StackShapes_allocateInNative(JNIEnv* jni, jclass, jint length) {
    return jni->NewByteArray(length);
}
