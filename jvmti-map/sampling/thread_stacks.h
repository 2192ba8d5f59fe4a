#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cstdint>

namespace helper {

/// Where a thread's frames end. The stack that HotSpot knows can go on above them, with kilobytes of libc's data.
struct ThreadStacks {
    /// What glibc keeps at the top of the stack of each thread that it starts. 0 with another libc.
    uint64_t static_tls_bytes = 0;

    static ThreadStacks of_this_process() {
        // Private, but glibc keeps it for the sanitizers.
        const auto ask = reinterpret_cast<void (*)(size_t*, size_t*)>(dlsym(RTLD_DEFAULT, "_dl_get_tls_static_info"));
        size_t bytes = 0, alignment = 0;
        if (ask != nullptr) ask(&bytes, &alignment);
        return {bytes};
    }

    /// All from `sp` to the result can be read. It is 0 if that is not certain.
    uint64_t frames_end(uint64_t sp, uint64_t stack_end, uint64_t thread_pointer) const {
        if (thread_pointer <= sp) return stack_end;  // the process's first thread has its data elsewhere
        // A glibc that has moved its data out of the stack may have left a guard page inside.
        if (static_tls_bytes != 0 && thread_pointer > stack_end) return 0;
        return std::min(thread_pointer, stack_end - std::min(stack_end, static_tls_bytes));
    }
};

}  // namespace helper
