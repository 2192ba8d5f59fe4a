#include "jvmti-map/sampling/sample_batcher.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <numeric>

#include "jvmti-map/base/probes.h"
#include "tests/unit/helper/fixture.h"

namespace helper {
namespace {

using Ids = std::vector<uint64_t>;

Ids ids(uint64_t begin, uint64_t end) {
    Ids result(end - begin);
    std::iota(result.begin(), result.end(), begin);
    return result;
}

uint64_t fake_clock_ns;

struct SampleBatcherTest : HelperTest {
    SampleBatcherTest() {
        probes.sample = [this](const hs_alloc& alloc) {
            fake_clock_ns += ns_per_sample;
            fired.push_back(alloc.object.id);
            if (alloc.stack_end == 0) {
                without_stack.push_back(alloc.object.id);
            } else {
                expect_whole(alloc);
            }
        };
    }

    /// The sample's stack and names hold its id, and are gone once it has been posted.
    void post(
        uint64_t id, const std::function<void(hs_alloc&)>& change = [](hs_alloc&) {}, uint64_t like_samples = 1000) {
        const std::vector<uint64_t> stack(4 + id % 64, id);
        const std::string name = std::to_string(id);
        const hs_text text{id, reinterpret_cast<uintptr_t>(name.c_str()), name.size()};
        hs_alloc alloc{.object = {.id = id, .time_ns = 1},
                       .type = text,
                       .thread_name = text,
                       .sp = reinterpret_cast<uintptr_t>(&stack[1]),
                       .stack_end = reinterpret_cast<uintptr_t>(stack.data() + stack.size())};
        change(alloc);
        batcher.post(alloc, pauses, like_samples);
    }

    static void expect_whole(const hs_alloc& alloc) {
        for (const uint64_t address : {alloc.sp - 8, alloc.stack_end - 8})
            EXPECT_EQ(*reinterpret_cast<const uint64_t*>(address + alloc.stack_shift), alloc.object.id);
        for (const hs_text& text : {alloc.type, alloc.thread_name})
            EXPECT_EQ(reinterpret_cast<const char*>(text.address), std::to_string(alloc.object.id));
    }

    Ids take_fired() { return std::exchange(fired, {}); }

    /// Thirty samples wait for a pause, and two follow it.
    void expect_fired_in_pause(uint64_t count, uint64_t sample_us, bool unloads_code) {
        ns_per_sample = sample_us * 1000;
        for (const uint64_t id : ids(0, 30)) post(id);
        EXPECT_EQ(batcher.flush_in_pause(pauses, [] { return fake_clock_ns; }), count < 30);
        EXPECT_EQ(take_fired(), ids(0, count));
        if (unloads_code) pauses.code_epoch++;
        for (const uint64_t id : ids(30, 32)) post(id);
        batcher.flush(pauses);
        EXPECT_EQ(take_fired(), ids(count, 32));
    }

    SampleBatcher::Buffer buffer;
    SampleBatcher batcher{buffer};
    PauseCounters pauses;
    Ids fired, without_stack;
    uint64_t ns_per_sample = 0;
};

TEST_F(SampleBatcherTest, SamplesWaitUntilTheChainIsFull) {
    for (const uint64_t id : ids(1, HS_MAX_CHAINED)) post(id);
    EXPECT_EQ(take_fired(), Ids{});
    post(HS_MAX_CHAINED);
    EXPECT_EQ(take_fired(), ids(1, HS_MAX_CHAINED + 1));
}

TEST_F(SampleBatcherTest, ASampleThatMustNotWaitTakesTheOthersAlong) {
    const std::vector<uint64_t> deep_stack(SampleBatcher::kMaxSampleBytes / 8, 2);
    const std::function<void(hs_alloc&)> reasons[] = {
        [](hs_alloc& alloc) { alloc.object.size_bytes = 4 << 20; },
        [](hs_alloc& alloc) { alloc.object.size_bytes = alloc.object.weight_bytes = 64 << 10; },
        [](hs_alloc& alloc) { alloc.object.thread_kind = HS_VIRTUAL_PARTLY_IN_HEAP; },
        [](hs_alloc& alloc) { alloc.object.time_ns = 101'000'000; },
        [&](hs_alloc& alloc) {
            alloc.sp = reinterpret_cast<uintptr_t>(&deep_stack[1]);
            alloc.stack_end = reinterpret_cast<uintptr_t>(deep_stack.data() + deep_stack.size());
        },
        [](hs_alloc& alloc) { alloc.compiles = 1; },
    };
    for (const auto& reason : reasons) {
        post(1);
        EXPECT_EQ(take_fired(), Ids{});
        post(2, reason);
        EXPECT_EQ(take_fired(), (Ids{1, 2}));
    }
}

auto block_of(uint64_t size_bytes, uint64_t weight_bytes) {
    return [=](hs_alloc& alloc) {
        alloc.object.space = HS_SPACE_MALLOC;
        alloc.object.size_bytes = size_bytes;
        alloc.object.weight_bytes = weight_bytes;
    };
}

TEST_F(SampleBatcherTest, ABlockThatWasLikelyToBeSampledTakesTheOthersAlong) {
    post(1, block_of(100, 1000));
    EXPECT_EQ(take_fired(), Ids{});
    post(2, block_of(100, 150));
    EXPECT_EQ(take_fired(), (Ids{1, 2}));
}

TEST_F(SampleBatcherTest, TheBlocksThatWaitAreWithinTwiceTheChanceErrorOfThoseSent) {
    // In the second round some are sampled on threads that the JVM does not know, and never come here.
    for (const bool has_other_threads : {false, true}) {
        double most_waiting = 0, posted = 0, others = 0;
        for (const uint64_t count : ids(1, 200)) {
            if (has_other_threads && std::fmod(std::sqrt(count), 1) == 0) {
                others++;
                continue;
            }
            post(count, block_of(100, 1000), count);
            const double waiting = ++posted - static_cast<double>(fired.size());
            ASSERT_LE(waiting, 2 * std::sqrt(posted + others - waiting)) << count;
            most_waiting = std::max(most_waiting, waiting);
        }
        EXPECT_GE(most_waiting, 24);
        batcher.flush(pauses);
        fired.clear();
    }
}

TEST_F(SampleBatcherTest, EachSizeOfBlockHasABoundOfItsOwn) {
    for (const uint64_t id : ids(0, 10)) post(id, block_of(100, 1 << 20));
    post(10, block_of(5000, 1 << 20), 2);
    EXPECT_EQ(take_fired(), Ids{});
    post(11, block_of(5000, 1 << 20), 2);
    EXPECT_EQ(take_fired(), ids(0, 12));
}

TEST_F(SampleBatcherTest, AStackWithNativeFramesMayBeTwiceAsLarge) {
    for (const size_t bytes : {SampleBatcher::kMaxSampleBytes * 3 / 2, SampleBatcher::kMaxSampleBytes * 2}) {
        const std::vector<uint64_t> stack(bytes / 8, 1);
        post(1, [&](hs_alloc& alloc) {
            alloc.native.sp = alloc.sp = reinterpret_cast<uintptr_t>(&stack[1]);
            alloc.stack_end = reinterpret_cast<uintptr_t>(stack.data() + stack.size());
        });
    }
    EXPECT_EQ(take_fired(), (Ids{1, 1}));
    EXPECT_EQ(heapsnoop_state.copied_stacks, 1U);
}

TEST_F(SampleBatcherTest, NativeFramesAreCopiedWithOrWithoutJavaFrames) {
    std::vector<uint64_t> stack(100);
    const auto address = [&](size_t index) { return reinterpret_cast<uintptr_t>(stack.data() + index); };
    probes.sample = [&](const hs_alloc& alloc) {
        const auto* copy = reinterpret_cast<const uint64_t*>(alloc.native.sp + alloc.stack_shift);
        fired.assign(copy, copy + (alloc.stack_end - alloc.native.sp) / sizeof *copy);
    };
    for (const uintptr_t java_sp : {address(50), uintptr_t{0}}) {
        std::iota(stack.begin(), stack.end(), 0);
        post(1, [&](hs_alloc& alloc) {
            alloc.object.space = HS_SPACE_MALLOC;
            alloc.native.sp = address(10);
            alloc.sp = java_sp;
            alloc.stack_end = address(100);
        });
        EXPECT_EQ(take_fired(), Ids{});
        std::ranges::fill(stack, 0);
        batcher.flush(pauses);
        EXPECT_EQ(take_fired(), ids(10, 100));
    }
}

TEST_F(SampleBatcherTest, ASampleOnAnotherStackThanItsThreadsDoesNotWait) {
    probes.sample = [&](const hs_alloc& alloc) { fired.push_back(alloc.object.id); };
    const auto own_data = reinterpret_cast<uintptr_t>(__builtin_thread_pointer());
    post(1, [&](hs_alloc& alloc) {
        alloc.native.sp = own_data - 64;
        alloc.sp = own_data + (1 << 20);
        alloc.stack_end = alloc.sp + 64;
    });
    EXPECT_EQ(take_fired(), Ids{1});
}

TEST_F(SampleBatcherTest, FramesThatASanitizerHasPoisonedAreCopiedAllTheSame) {
    constexpr size_t kRedZoneBytes = 32;
    probes.sample = [&](const hs_alloc& alloc) { fired.push_back(alloc.object.id); };
    uint64_t local[8] = {};
    post(1, [&](hs_alloc& alloc) {
        alloc.sp = reinterpret_cast<uintptr_t>(&local[1]);
        alloc.stack_end = reinterpret_cast<uintptr_t>(std::end(local)) + kRedZoneBytes;
    });
    EXPECT_EQ(take_fired(), Ids{});
    batcher.flush(pauses);
    EXPECT_EQ(take_fired(), Ids{1});
}

TEST_F(SampleBatcherTest, AStackWithNoJavaFramesOutlastsTheUnloadingOfCode) {
    probes.sample = [&](const hs_alloc& alloc) {
        fake_clock_ns += 1'000'000;
        (alloc.stack_end != 0 ? fired : without_stack).push_back(alloc.object.id);
    };
    for (const uint64_t id : ids(0, 8)) post(id, [](hs_alloc& alloc) { alloc.native.sp = std::exchange(alloc.sp, 0); });
    ASSERT_TRUE(batcher.flush_in_pause(pauses, [] { return fake_clock_ns; }));
    pauses.code_epoch++;
    batcher.flush(pauses);
    EXPECT_EQ(take_fired(), ids(0, 8));
}

TEST_F(SampleBatcherTest, ABlockThatIsSampledInAPauseDoesNotAnnounceThePauseAgain) {
    probes.pause = [] { ADD_FAILURE(); };
    pauses.begin_pause();
    post(1, [](hs_alloc& alloc) { alloc.object.space = HS_SPACE_MALLOC; });
    EXPECT_EQ(take_fired(), Ids{1});
}

TEST_F(SampleBatcherTest, NothingWaitsInAPauseOrForAnotherTracerOrAfterUnloading) {
    pauses.begin_pause();
    post(1);
    EXPECT_EQ(take_fired(), Ids{1});
    pauses.end_pause();

    for (volatile uint16_t* semaphore : {&heapsnoop_semaphore_alloc, &heapsnoop_semaphore_off_heap_alloc}) {
        *semaphore = 1;
        post(2);
        EXPECT_EQ(take_fired(), Ids{2});
        *semaphore = 0;
    }

    post(3, [](hs_alloc& alloc) { alloc.object.thread_kind = HS_VIRTUAL_PARTLY_IN_HEAP; });
    for (const uint64_t id : {4, 5}) post(id, [](hs_alloc& alloc) { alloc.object.class_epoch = 1; });
    EXPECT_EQ(take_fired(), (Ids{3, 4, 5}));
}

TEST_F(SampleBatcherTest, APauseFiresAllThatAreQuickToWalk) {
    expect_fired_in_pause(30, 5, true);
    EXPECT_EQ(without_stack, Ids{});
}

TEST_F(SampleBatcherTest, APauseLeavesSlowWalksToTheHelpersThread) {
    expect_fired_in_pause(8, 200, false);
    expect_fired_in_pause(4, 10'000, false);
    EXPECT_EQ(without_stack, Ids{});
}

TEST_F(SampleBatcherTest, StacksThatHaveWaitedPastTheUnloadingOfCodeAreNotWalked) {
    expect_fired_in_pause(4, 10'000, true);
    EXPECT_EQ(without_stack, ids(4, 30));
}

bool is_mapped_in(const void* address) {
    const int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    uint64_t entry = 0;
    const auto offset = static_cast<off_t>(reinterpret_cast<uintptr_t>(address) / getpagesize() * sizeof entry);
    EXPECT_EQ(pread(pagemap, &entry, sizeof entry, offset), sizeof entry);
    close(pagemap);
    return entry >> 63 != 0;
}

TEST_F(SampleBatcherTest, WaitingSamplesAreMappedInWhenTheProbeFires) {
    // Shared memory keeps its contents through MADV_DONTNEED. A fault maps no page across the end of an area.
    auto* memory = static_cast<char*>(
        mmap(nullptr, sizeof(SampleBatcher::Buffer), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    madvise(memory, getpagesize(), MADV_DONTDUMP);
    SampleBatcher paged(*reinterpret_cast<SampleBatcher::Buffer*>(memory));
    probes.sample = [&](const hs_alloc& alloc) {
        EXPECT_TRUE(is_mapped_in(&alloc));
        fired.push_back(alloc.object.id);
    };
    const std::vector<uint64_t> stack(200);
    const hs_text text{0, reinterpret_cast<uintptr_t>(""), 0};
    for (const bool in_pause : {false, true}) {
        for (const uint64_t id : ids(0, 20)) {
            paged.post({.object = {.id = id},
                        .type = text,
                        .thread_name = text,
                        .sp = reinterpret_cast<uintptr_t>(&stack[1]),
                        .stack_end = reinterpret_cast<uintptr_t>(stack.data() + stack.size())},
                       pauses);
        }
        madvise(memory, sizeof(SampleBatcher::Buffer), MADV_DONTNEED);
        if (in_pause) paged.flush_in_pause(pauses, [] { return fake_clock_ns; });
        paged.flush(pauses);
        EXPECT_EQ(take_fired(), ids(0, 20));
    }
    munmap(memory, sizeof(SampleBatcher::Buffer));
}

TEST_F(SampleBatcherTest, EachSampleOfManyThreadsFiresOnceAndBeforeTheNextFlushReturns) {
    constexpr int kThreads = 4, kEach = 2000;
    std::vector<std::atomic<int>> times_fired(kThreads * kEach);
    probes.sample = [&](const hs_alloc& alloc) {
        if (alloc.stack_end != 0) expect_whole(alloc);
        times_fired[alloc.object.id].fetch_add(1, std::memory_order_relaxed);
        if (alloc.object.id % 256 == 0) std::this_thread::yield();
    };
    in_threads(kThreads, [&](int thread) {
        for (const uint64_t id : ids(thread * kEach, (thread + 1) * kEach)) {
            post(id);
            if (thread == 0 && id % 50 == 0) {
                batcher.flush(pauses);
                EXPECT_EQ(times_fired[id], 1);
            } else if (thread == 1 && id % 50 == 0) {
                pauses.begin_pause();
                batcher.flush_in_pause(pauses);
                pauses.code_epoch++;
                pauses.end_pause();
            }
        }
    });
    batcher.flush(pauses);
    EXPECT_EQ(std::count(times_fired.begin(), times_fired.end(), 1), kThreads * kEach);
}

}  // namespace
}  // namespace helper
