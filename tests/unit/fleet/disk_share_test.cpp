#include "fleet/store/disk_share.h"

#include <gtest/gtest.h>

#include "../analysis/stream.h"

namespace heapsnoop::fleet {
namespace {

using analysis::kMiB;

constexpr uint64_t kDiskBytes = 1024 * kMiB;

TEST(DiskShare, AnotherWriterStopsGrowthAndTakesNothing) {
    DiskShare share;
    share.observe(100 * kMiB, 500 * kMiB, kDiskBytes);
    EXPECT_FALSE(share.limit_bytes());
    share.observe(101 * kMiB, 8 * kMiB, kDiskBytes);
    EXPECT_EQ(share.limit_bytes(), 101 * kMiB);
    share.observe(105 * kMiB, 0, kDiskBytes);
    EXPECT_EQ(share.limit_bytes(), 101 * kMiB);
    share.observe(90 * kMiB, 0, kDiskBytes);
    EXPECT_EQ(share.limit_bytes(), 101 * kMiB);
    share.observe(90 * kMiB, 16 * kMiB, kDiskBytes);
    EXPECT_FALSE(share.limit_bytes());
}

TEST(DiskShare, TheStoreGivesBackWhatItTookOfTheSpareRoom) {
    DiskShare share;
    share.observe(100 * kMiB, 20 * kMiB, kDiskBytes);
    share.observe(120 * kMiB, 0, kDiskBytes);
    EXPECT_EQ(share.limit_bytes(), 104 * kMiB);
}

TEST(DiskShare, ADiskThatIsFullAtTheStartCostsNoFile) {
    DiskShare share;
    share.observe(100 * kMiB, 0, kDiskBytes);
    EXPECT_EQ(share.limit_bytes(), 100 * kMiB);
}

TEST(DiskShare, ASmallDiskSparesAnEighth) {
    DiskShare share;
    share.observe(0, kMiB, 8 * kMiB);
    EXPECT_FALSE(share.limit_bytes());
    share.observe(0, kMiB - 1, 8 * kMiB);
    EXPECT_TRUE(share.limit_bytes());
}

}  // namespace
}  // namespace heapsnoop::fleet
