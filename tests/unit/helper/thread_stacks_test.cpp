#include "jvmti-map/sampling/thread_stacks.h"

#include <gtest/gtest.h>
#include <pthread.h>

#include <thread>

namespace helper {
namespace {

constexpr uint64_t kEnd = 0x7f0000100000, kSp = kEnd - 20'000;
constexpr ThreadStacks kGlibc{4000}, kMusl{};

TEST(ThreadStacks, LibcsDataIsLeftOut) {
    EXPECT_EQ(kGlibc.frames_end(kSp, kEnd, kEnd - 2304), kEnd - 4000);
    EXPECT_EQ(kMusl.frames_end(kSp, kEnd, kEnd - 200), kEnd - 200);
}

TEST(ThreadStacks, AStackWithoutSuchDataIsWhole) {
    EXPECT_EQ(kGlibc.frames_end(kSp, kEnd, kSp - (64 << 20)), kEnd);
    EXPECT_EQ(kMusl.frames_end(kSp, kEnd, kEnd + 200), kEnd);
}

TEST(ThreadStacks, NothingIsCertainWhereGlibcMayHaveLeftAGuardPage) {
    EXPECT_EQ(kGlibc.frames_end(kSp, kEnd, kEnd + 4096 - 2304), 0);
}

TEST(ThreadStacks, ARealThreadsFramesLieBelowTheEndAndItsVariablesAbove) {
    std::thread([] {
        thread_local int variable = 0;
        pthread_attr_t attributes;
        void* bottom = nullptr;
        size_t bytes = 0;
        ASSERT_EQ(pthread_getattr_np(pthread_self(), &attributes), 0);
        pthread_attr_getstack(&attributes, &bottom, &bytes);
        pthread_attr_destroy(&attributes);

        const auto address = [](const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); };
        const uint64_t sp = address(__builtin_frame_address(0));
        const uint64_t end = ThreadStacks::of_this_process().frames_end(sp, address(bottom) + bytes,
                                                                        address(__builtin_thread_pointer()));
        EXPECT_GT(end, sp);
        EXPECT_LE(end, address(&variable));
    }).join();
}

}  // namespace
}  // namespace helper
