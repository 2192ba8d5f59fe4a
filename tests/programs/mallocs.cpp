// The native half of Mallocs.
#include <dlfcn.h>
#include <jni.h>
#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <new>
#include <string>
#include <thread>
#include <utility>

namespace mallocs {

enum class Kind { kMalloc, kNew, kSizedNew, kNewArray, kMapping };

struct Block {
    void* start;
    size_t bytes;
    Kind kind;
};

std::deque<Block> kept;  // one thread at a time uses it

const std::string kText(1 << 17, 'x');
const auto free_by_pointer = reinterpret_cast<void (*)(void*)>(dlsym(RTLD_DEFAULT, "free"));
const auto malloc_by_pointer = reinterpret_cast<void* (*)(size_t)>(dlsym(RTLD_DEFAULT, "malloc"));

void* reserve(size_t bytes) { return mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

/// From a range that is reserved when the library is loaded, as by an allocator that is linked in.
char* uncommitted = static_cast<char*>(reserve(size_t{256} << 20));

void* commit(size_t bytes) {
    void* start = std::exchange(uncommitted, uncommitted + bytes);
    return mmap(start, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

void* map(size_t bytes) { return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

[[gnu::noinline]] Block allocate(const std::string& function, size_t bytes) {
    constexpr size_t kAlignment = 256, kPageBytes = 4096;
    if (function == "new") return {::operator new(bytes), bytes, Kind::kNew};
    if (function == "sized-new") return {::operator new(bytes), bytes, Kind::kSizedNew};
    if (function == "new[]") return {::operator new[](bytes), bytes, Kind::kNewArray};
    if (function == "mmap") return {map(bytes), bytes, Kind::kMapping};
    if (function == "reserve") return {reserve(bytes), bytes, Kind::kMapping};
    if (function == "commit") return {commit(bytes), bytes, Kind::kMapping};
    if (function == "mremap")
        return {mremap(map(kPageBytes), kPageBytes, bytes, MREMAP_MAYMOVE), bytes, Kind::kMapping};
    void* start = nullptr;
    if (function == "malloc") start = malloc(bytes);
    if (function == "by-pointer") start = malloc_by_pointer(bytes);
    if (function == "calloc") start = calloc(bytes / 8, 8);
    if (function == "realloc") start = realloc(malloc(bytes / 2), bytes);
    if (function == "memalign") start = memalign(kAlignment, bytes);
    if (function == "aligned_alloc") start = aligned_alloc(kAlignment, bytes);
    if (function == "posix_memalign" && posix_memalign(&start, kAlignment, bytes) != 0) abort();
    if (function == "strdup") start = strdup(kText.c_str() + kText.size() + 1 - bytes);
    return {start, bytes, Kind::kMalloc};
}

[[gnu::noinline]] void keep(const std::string& function, int blocks, size_t bytes) {
    for (; blocks > 0; blocks--) {
        const Block block = kept.emplace_back(allocate(function, bytes));
        if (block.kind != Kind::kMapping) memset(block.start, 1, bytes);
    }
}

std::string text_of(JNIEnv* jni, jstring string) {
    std::string text(jni->GetStringLength(string), '\0');
    jni->GetStringUTFRegion(string, 0, static_cast<jsize>(text.size()), text.data());
    return text;
}

}  // namespace mallocs

extern "C" {

JNIEXPORT void Java_Mallocs_keep(JNIEnv* jni, jclass /*type*/, jstring function, jint blocks, jint bytes) {
    mallocs::keep(mallocs::text_of(jni, function), blocks, bytes);
}

JNIEXPORT void Java_Mallocs_keepOnOwnThread(JNIEnv* /*jni*/, jclass /*type*/, jint blocks, jint bytes) {
    std::thread(mallocs::keep, "malloc", blocks, bytes).join();
}

JNIEXPORT void Java_Mallocs_release(JNIEnv* /*jni*/, jclass /*type*/, jint blocks, jboolean by_pointer) {
    using namespace mallocs;
    for (; blocks > 0; blocks--, kept.pop_front()) {
        const Block& block = kept.front();
        if (block.kind == Kind::kMapping) {
            munmap(block.start, block.bytes);
        } else if (block.kind == Kind::kNew) {
            ::operator delete(block.start);
        } else if (block.kind == Kind::kSizedNew) {
            ::operator delete(block.start, block.bytes);
        } else if (block.kind == Kind::kNewArray) {
            ::operator delete[](block.start);
        } else if (by_pointer == JNI_TRUE) {
            free_by_pointer(block.start);
        } else {
            free(block.start);
        }
    }
}

JNIEXPORT void Java_Mallocs_enlarge(JNIEnv* /*jni*/, jclass /*type*/, jint bytes) {
    static mallocs::Block block{};
    void* moved = realloc(block.start, block.bytes + bytes);
    if (moved == nullptr) abort();
    memset(static_cast<char*>(moved) + block.bytes, 1, bytes);
    block = {moved, block.bytes + bytes, mallocs::Kind::kMalloc};
}

JNIEXPORT void Java_Mallocs_unmap(JNIEnv* /*jni*/, jclass /*type*/, jint from, jint to) {
    for (const mallocs::Block& block : mallocs::kept)
        munmap(static_cast<char*>(block.start) + block.bytes / 32 * from, block.bytes / 32 * (to - from));
}

JNIEXPORT jlong Java_Mallocs_churn(JNIEnv* /*jni*/, jclass /*type*/, jlong pairs, jint bytes) {
    const auto start = std::chrono::steady_clock::now();
    for (; pairs > 0; pairs--) {
        void* volatile block = malloc(bytes);
        free(block);
    }
    return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
}

JNIEXPORT void Java_Mallocs_churnByPointer(JNIEnv* /*jni*/, jclass /*type*/, jint bytes) {
    mallocs::free_by_pointer(malloc(bytes));
}

JNIEXPORT jboolean Java_Mallocs_fork(JNIEnv* jni, jclass type) {
    const pid_t child = fork();
    if (child == 0) {
        Java_Mallocs_churn(jni, type, 16, 1 << 20);
        munmap(mallocs::map(1 << 22), 1 << 22);
        alarm(20);
        _exit(dl_iterate_phdr([](dl_phdr_info*, size_t, void*) { return 0; }, nullptr));
    }
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0 ? JNI_TRUE : JNI_FALSE;
}

JNIEXPORT jboolean Java_Mallocs_visit(JNIEnv* jni, jclass /*type*/, jstring path, jint stay_ms) {
    void* library = dlopen(mallocs::text_of(jni, path).c_str(), RTLD_LAZY);
    if (library == nullptr) return JNI_FALSE;
    usleep(500);
    free(reinterpret_cast<void* (*)(size_t)>(dlsym(library, "plugin_allocate"))(1 << 20));
    usleep(stay_ms * 1000);
    return dlclose(library) == 0 ? JNI_TRUE : JNI_FALSE;
}

JNIEXPORT jboolean Java_Mallocs_reachesOwnOperators(JNIEnv* jni, jclass /*type*/, jstring path, jboolean for_array) {
    void* library = dlopen(mallocs::text_of(jni, path).c_str(), RTLD_LAZY | RTLD_DEEPBIND);
    usleep(600'000);  // for the helper to find it
    const auto reaches = reinterpret_cast<bool (*)(bool)>(dlsym(library, "reaches_own_operators"));
    return reaches(for_array == JNI_TRUE) ? JNI_TRUE : JNI_FALSE;
}

JNIEXPORT jstring Java_Mallocs_askTooMuch(JNIEnv* jni, jclass /*type*/) {
    static std::string steps;
    steps.clear();
    std::set_new_handler([] {
        steps += "handler ";
        std::set_new_handler(nullptr);
    });
    try {
        mallocs::allocate("new[]", size_t{1} << 62);
    } catch (const std::bad_alloc&) {
        steps += "bad_alloc";
    }
    return jni->NewStringUTF(steps.c_str());
}

JNIEXPORT jboolean Java_Mallocs_areOperatorsRedirected(JNIEnv* /*jni*/, jclass /*type*/) {
    void* (*volatile allocate)(size_t) = &::operator new[];
    return reinterpret_cast<void*>(allocate) != dlsym(RTLD_DEFAULT, "_Znam") ? JNI_TRUE : JNI_FALSE;
}

JNIEXPORT jboolean Java_Mallocs_isRedirected(JNIEnv* /*jni*/, jclass /*type*/) {
    return reinterpret_cast<void*>(&valloc) != dlsym(RTLD_DEFAULT, "valloc") ? JNI_TRUE : JNI_FALSE;
}
}
