#include <cmath>
#include <map>
#include <memory>

#include "jvmti-map/off_heap/byte_sampler.h"
#include "jvmti-map/off_heap/watched_mallocs.h"
#include "jvmti-map/off_heap/watched_mappings.h"
#include "tests/unit/helper/fixture.h"

namespace helper::off_heap {
namespace {

std::optional<ByteSampler::Weight> offer(ByteSampler& sampler, ThreadSlot& slot, uint64_t size_bytes) {
    return sampler.is_due(slot, size_bytes) ? sampler.weigh(slot, size_bytes) : std::nullopt;
}

struct OffHeapTest : HelperTest {
    OffHeapTest() {
        probes.batch = [this](const hs_batch& batch) {
            for (const hs_change& change : std::span(batch.changes, batch.header.count))
                changes[batch.header.kind].emplace(uint64_t{change.id}, uint64_t{change.watch_weight_bytes});
        };
    }

    static hs_alloc block(uint64_t id, uint64_t size_bytes) {
        return {.object = {.id = id, .size_bytes = size_bytes, .weight_bytes = size_bytes, .space = HS_SPACE_MALLOC},
                .priority_bytes = size_bytes};
    }

    PauseCounters pauses{};
    std::unique_ptr<SampleBatcher::Buffer> buffer = std::make_unique<SampleBatcher::Buffer>();
    SampleBatcher batcher{*buffer};
    ChangeReporter reporter{batcher, pauses};
    std::map<int, std::multimap<uint64_t, uint64_t>> changes;  // by kind and id
};

TEST_F(OffHeapTest, AHotSizeIsSampledMoreCoarselyAndWithoutBias) {
    constexpr uint64_t kBlocks = 1'000'000, kBytes = 64 << 10;
    ByteSampler sampler{};
    ThreadSlot slot{};
    sampler.configure(512 << 10, 50);
    double sum = 0, variance = 0, samples = 0;
    for (uint64_t index = 0; index < kBlocks; index++) {
        if (index % 50'000 == 0) sampler.refill(index * 5'000);
        const auto weight = offer(sampler, slot, kBytes);
        if (!weight) continue;
        sum += weight->bytes;
        variance += weight->bytes * weight->bytes;
        samples++;
    }
    EXPECT_NEAR(sum, kBlocks * kBytes, kSigmas * std::sqrt(variance));
    EXPECT_LT(samples, 2500);  // of 117,000 at the interval
}

TEST_F(OffHeapTest, AHotSizeHasFewCandidatesThatAreRejected) {
    constexpr uint64_t kBlocks = 6'000'000, kBytes = 4321, kBlocksPerSecond = 100'000;
    ByteSampler sampler{};
    ThreadSlot slot{};
    sampler.configure(512 << 10, 50);
    double sum = 0, variance = 0, candidates = 0, samples = 0;
    for (uint64_t index = 0; index < kBlocks; index++) {
        if (index % (kBlocksPerSecond / 4) == 0) sampler.refill(index * 1'000'000'000 / kBlocksPerSecond);
        if (!sampler.is_due(slot, kBytes)) continue;
        candidates++;
        const auto weight = sampler.weigh(slot, kBytes);
        if (!weight) continue;
        sum += weight->bytes;
        variance += weight->bytes * weight->bytes;
        samples++;
    }
    EXPECT_NEAR(sum, kBlocks * kBytes, kSigmas * std::sqrt(variance));
    EXPECT_LT(candidates, 1.1 * samples);  // at the interval there would be twelve for each
}

TEST_F(OffHeapTest, ASizesRecentSamplesAreCountedApartAndFade) {
    constexpr uint64_t kSureBytes = 64 << 20, kSecondNs = 1'000'000'000;
    ByteSampler sampler{};
    ThreadSlot slot{};
    sampler.configure(512 << 10, 50);
    const auto count_at = [&](uint64_t size_bytes) { return offer(sampler, slot, size_bytes).value().like_samples; };
    for (uint64_t count = 1; count <= 100; count++) ASSERT_EQ(count_at(kSureBytes), count);
    EXPECT_EQ(count_at(2 * kSureBytes), 1U);
    sampler.refill(10 * kSecondNs);
    EXPECT_EQ(count_at(kSureBytes), 51U);
}

TEST_F(OffHeapTest, AThreadsFirstBlockIsNoMoreLikelyASample) {
    constexpr double kThreads = 20'000, kChance = 0.0606;
    ByteSampler sampler{};
    sampler.configure(16 << 10, 100'000);
    double samples = 0;
    for (uint64_t thread = 1; thread <= kThreads; thread++) {
        ThreadSlot slot{.random = mix(thread, 1)};
        samples += offer(sampler, slot, 1024) ? 1 : 0;
    }
    EXPECT_NEAR(samples, kThreads * kChance, kSigmas * std::sqrt(kThreads * kChance));
}

TEST_F(OffHeapTest, CandidatesAreThinnedToAnyIntervalWithoutBias) {
    constexpr uint64_t kBlocks = 400'000;
    const std::pair<uint64_t, uint32_t> cases[] = {{24, 32 << 10}, {4096, 8 << 20}, {3 << 20, 8 << 20}};
    for (const auto& [size_bytes, coarse_bytes] : cases) {
        ByteSampler sampler{};
        ThreadSlot slot{};
        // A bound. The samples' own weights would understate it whenever they happen to be few.
        const auto variance =
            static_cast<double>(kBlocks * size_bytes) * static_cast<double>(coarse_bytes + size_bytes);
        double sum = 0, thinned_bytes = 0;
        // The slot's draws outlast each change, as they do when its thread misses one.
        for (uint64_t index = 0; index < kBlocks; index++) {
            if (index % 1000 == 0) sampler.configure(index % 2000 == 0 ? 4 << 10 : coarse_bytes, 100'000);
            const auto weight = offer(sampler, slot, size_bytes);
            if (!weight) continue;
            sum += weight->bytes;
            thinned_bytes += weight->priority_bytes >= 2 * weight->bytes ? 2 * weight->bytes : 0;
        }
        EXPECT_NEAR(sum, kBlocks * size_bytes, kSigmas * std::sqrt(variance)) << size_bytes;
        EXPECT_NEAR(thinned_bytes, sum, kSigmas * std::sqrt(variance)) << size_bytes;
    }
}

TEST_F(OffHeapTest, EachFreeIsReportedOnceWhileThreadsReuseAddresses) {
    constexpr uint64_t kThreads = 3, kEach = 3000;
    const auto mallocs = std::make_unique<WatchedMallocs>();
    mallocs->configure(1);
    std::atomic<uint64_t> watched = 0, running = kThreads;
    in_threads(kThreads + 1, [&](uint64_t thread) {
        while (thread == kThreads && running != 0) mallocs->report_frees(reporter);
        for (uint64_t index = 0; thread != kThreads && index < kEach; index++) {
            const auto* address = reinterpret_cast<void*>((1 + thread * 1000 + index % 1000) * 4096);
            hs_alloc alloc = block(1 + thread * kEach + index, 100);
            mallocs->watch(address, alloc, [] {});
            watched += alloc.object.watch_weight_bytes != 0 ? 1 : 0;
            mallocs->free_if(address, [] { return false; });  // a realloc that fails
            if (mallocs->may_hold(address)) mallocs->free(address);
        }
        if (thread != kThreads) running--;
    });
    mallocs->report_frees(reporter);
    EXPECT_GT(watched, kThreads * kEach * 9 / 10);
    EXPECT_EQ(changes[HS_BATCH_OFF_HEAP_FREE].size(), watched);
    EXPECT_EQ(mallocs->size(), 0U);
}

TEST_F(OffHeapTest, AnAddressIsWatchedHoweverOftenItWasFreedSinceTheLastReport) {
    const auto mallocs = std::make_unique<WatchedMallocs>();
    mallocs->configure(1);
    for (uint64_t id = 1; id <= 1000; id++) {
        hs_alloc alloc = block(id, 100);
        mallocs->watch(&batcher, alloc, [] {});
        ASSERT_EQ(alloc.object.watch_weight_bytes, 100U) << id;
        if (id <= 500) {
            ASSERT_TRUE(mallocs->may_hold(&batcher) && mallocs->free(&batcher));
        } else {
            for (const uint32_t interval_bytes : {0, 1}) mallocs->configure(interval_bytes);  // drops it
        }
    }
}

TEST_F(OffHeapTest, ABucketsBitOutlastsARemovalThatAnAdditionOvertakes) {
    BucketBits<64> bits;
    bits.set(40);
    int entries = 0;
    bits.clear_if(40, [&] {
        const bool is_empty = entries == 0;
        if (std::exchange(entries, 1) == 0) bits.set(40);
        return is_empty;
    });
    EXPECT_TRUE(bits.is_set(40));
    bits.clear_if(40, [] { return true; });
    EXPECT_FALSE(bits.is_set(40));
}

TEST_F(OffHeapTest, AnUnmapSparesAMappingThatWasMadeSinceItBegan) {
    constexpr uint64_t kStart = 1 << 30, kBytes = 1 << 20;
    const auto mappings = std::make_unique<WatchedMappings>();
    mappings->configure(1);
    for (const uint64_t id : {1, 2}) {
        hs_alloc alloc = block(id, kBytes);
        mappings->watch(kStart, alloc, [] {});
    }
    mappings->unmap(kStart, kBytes, 1);
    mappings->unmap(kStart, kBytes / 4, 2);
    mappings->report_frees(reporter);
    mappings->report_unmapped_parts(reporter);
    EXPECT_THAT(changes[HS_BATCH_OFF_HEAP_FREE], testing::ElementsAre(testing::Key(1)));
    EXPECT_THAT(changes[HS_BATCH_UNMAP], testing::ElementsAre(testing::Pair(2, uint64_t{3} << 30)));
}

}  // namespace
}  // namespace helper::off_heap
