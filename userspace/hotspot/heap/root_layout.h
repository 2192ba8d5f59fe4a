// The roots outside class loaders: HotSpot's global handles, and its threads.
#pragma once

#include "hotspot/vm_structs.h"
#include "vmstructs/threads.h"

namespace heapsnoop::hotspot {

/// Where a frame is. Its callee has saved `fp` at `link`, if that is not 0.
struct FramePosition {
    Address sp = 0, pc = 0, fp = 0, link = 0;
};

struct JavaThread {
    Address address = 0;
    uint64_t object = 0;  // its java.lang.Thread, as a handle holds it
    Range stack;
    FramePosition anchor;  // its last Java frame; sp is 0 while it runs Java code, or has none
    Range unused_tlab;
    std::vector<uint64_t> jni_locals;
};

struct RootLayout {
    /// Of HotSpot's OopStorages.
    Address jni_globals;
    std::vector<Address> jvm_globals;

    vmstructs::ThreadList threads;
    vmstructs::ThreadAnchor anchor;
    Address call_stub_return;
    bool object_is_handle;
    uint32_t object, stack_bytes, tlab_top, tlab_end, handle_blocks, block_top, block_next;

    static RootLayout read(vmstructs::Lookup& in);
};

/// These are empty if what they read makes no sense.
std::optional<std::vector<uint64_t>> read_storage(const Memory& memory, Address storage);
std::optional<std::vector<JavaThread>> read_threads(const Memory& memory, const RootLayout& layout);

/// Native code that calls Java puts its JNI locals aside meanwhile. `stack` is a copy of the thread's, up to its base.
void add_outer_jni_locals(const Memory& memory, const RootLayout& layout, std::span<const std::byte> stack,
                          JavaThread& thread);

}  // namespace heapsnoop::hotspot
