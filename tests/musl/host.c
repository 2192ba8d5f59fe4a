// Stands in for a JVM on musl. It redirects its own calls through the library that its argument names, and prints how
// many blocks of one size each function gave, and how many of all blocks are then left.
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN(modernize-use-nullptr): this is C
enum { kBytes = 12288, kAlignment = 64 };

static long (*take_samples)(long);

static void* count(const char* function, void* block) {
    printf("%s %ld\n", function, take_samples(kBytes));
    return block;
}

static void* on_thread(void* nothing) {
    free(count("thread", malloc(kBytes)));
    return nothing;
}

int main(int arguments, char** words) {
    void* library = arguments > 1 ? dlopen(words[1], RTLD_NOW) : NULL;
    if (library == NULL) return 1;
    int (*redirect)(void*, int) = (int (*)(void*, int))dlsym(library, "redirect");
    long (*live_blocks)(void) = (long (*)(void))dlsym(library, "live_blocks");
    take_samples = (long (*)(long))dlsym(library, "take_samples");
    static char text[kBytes];
    memset(text, 'x', kBytes - 1);
    void* older = malloc(kBytes);
    if (!redirect((void*)&on_thread, 1)) return 2;

    void* aligned = NULL;
    free(older);
    free(count("malloc", malloc(kBytes)));
    free(count("calloc", calloc(kBytes, 1)));
    free(count("realloc", realloc(malloc(1), kBytes)));
    free(count("aligned_alloc", aligned_alloc(kAlignment, kBytes)));
    free(count("memalign", memalign(kAlignment, kBytes)));
    free(count("posix_memalign", posix_memalign(&aligned, kAlignment, kBytes) == 0 ? aligned : NULL));
    free(count("strdup", strdup(text)));
    munmap(count("mmap", mmap(NULL, kBytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)), kBytes);
    pthread_t thread = 0;
    int status = -1;
    if (pthread_create(&thread, NULL, on_thread, NULL) != 0 || pthread_join(thread, NULL) != 0) return 3;
    if (fork() == 0) _exit(malloc(kBytes) == NULL);
    if (wait(&status) < 0 || status != 0) return 4;
    printf("left %ld\n", live_blocks());

    redirect((void*)&on_thread, 0);
    free(count("afterwards", malloc(kBytes)));
    return 0;
}
// NOLINTEND(modernize-use-nullptr)
