#include <gmock/gmock.h>

#include "analysis/views/leaks.h"
#include "tests/unit/analysis/stream.h"

namespace heapsnoop::analysis {
namespace off_heap_test {

constexpr uint64_t kMillisecond = kSecond / 1000;

struct Blocks : Stream {
    Blocks() : Stream({}, {.interval_bytes = kMiB, .off_heap_interval_bytes = kMiB}, {.off_heap = true}) { total(); }

    events::ObjectId block(events::StackId at, uint64_t weight_bytes = kMiB, uint64_t size_bytes = 1000) {
        return sample({.size_bytes = size_bytes,
                       .weight_bytes = weight_bytes,
                       .live_weight_bytes = weight_bytes,
                       .stack = at,
                       .memory = events::Memory::kMalloc});
    }
    void total(uint64_t grown_bytes = 0) { add(events::OffHeapTotal{now_ns + 1, 100 * kMiB + grown_bytes}); }
};

TEST(OffHeap, ABlockFromAfterTheForcedCollectionDoesNotMakeItsSiteGarbage) {
    for (uint64_t count = 4; count < 40; ++count) {
        Blocks stream;
        const events::StackId site = stream.stack({"app.Index.add"});
        for (uint64_t kept = 1; kept <= count; ++kept) {
            stream.block(site);
            if (kept == count) {
                force_gc(stream, stream.now_ns - 10 * kMillisecond, kMiB);
                stream.now_ns += 100 * kMillisecond;
            }
            stream.total(kept * kMiB);
        }
        const Report report = stream.report(View::kLeaks);
        for (const Finding& finding : findings_of(report).findings)
            EXPECT_NE(finding.doubt, Doubt::kUnconfirmed) << count;
        EXPECT_TRUE(count < 30 || !report.rows.empty());
    }
}

TEST(OffHeap, OnlySitesAndSizesWithCoarseSamplesHaveRoomForWhatThoseMiss) {
    Blocks stream;
    const events::StackId busy = stream.stack({"app.Codec.read"});
    for (int count = 0; count < 3; ++count) stream.block(busy, kMiB, 50);
    const events::StackId same_size = stream.stack({"app.Cache.put"});
    for (int count = 0; count < 2; ++count) stream.block(same_size, kMiB, 1000);
    stream.block(stream.stack({"app.Index.add"}), kMiB, 50);
    for (int count = 0; count < 100; ++count)
        stream.add(events::OffHeapFree{stream.block(busy, 50 * kMiB, 1000), stream.now_ns});
    stream.total();
    const Report report = stream.report();
    EXPECT_GT(report.total.bytes.high, 150 * kMiB);
    ASSERT_EQ(report.rows.size(), 3U);
    EXPECT_GT(report.rows[0].estimate.bytes.high, 150 * kMiB);
    EXPECT_GT(report.rows[1].estimate.bytes.high, 150 * kMiB);
    EXPECT_LT(report.rows[2].estimate.bytes.high, 10 * kMiB);
}

}  // namespace off_heap_test
}  // namespace heapsnoop::analysis
