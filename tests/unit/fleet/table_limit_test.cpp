#include "fleet/table_limit.h"

#include <gtest/gtest.h>

namespace heapsnoop::fleet {
namespace {

/// Each second it defines new names, and gains live objects with stacks of their own.
struct GrowingJvm {
    void run(int seconds, uint64_t allowed_bytes) {
        for (; seconds > 0; --seconds) {
            tables.objects += objects_per_second;
            if (tables.objects >= limit.max_watched() * 3 / 4) tables.objects /= 2;
            tables.session_name_bytes += 200'000 + objects_per_second * name_bytes;
            tables.file_name_bytes += 20'000 + objects_per_second * name_bytes;
            peak_bytes = std::max(peak_bytes, tables.bytes());
            const TableLimit::Step step = limit.check(tables, allowed_bytes);
            if (step == TableLimit::Step::kNone) continue;
            tables.session_name_bytes = tables.objects * name_bytes;
            limit.renewed(tables);
            if (step != TableLimit::Step::kRotate) continue;
            tables.file_name_bytes = tables.objects * name_bytes;
            limit.rotated(tables, allowed_bytes);
            ++rotations;
        }
    }

    uint64_t objects_per_second, name_bytes;
    Tables tables;
    TableLimit limit{8192};
    uint64_t peak_bytes = 0;
    int rotations = 0;
};

TEST(TableLimit, HoldsTheTablesNearTheirRoomWithFewFiles) {
    constexpr uint64_t kAllowedBytes = 2'000'000;
    for (const uint64_t name_bytes : {0, 100, 1000}) {
        GrowingJvm jvm{10, name_bytes};
        jvm.run(3000, kAllowedBytes);
        EXPECT_LT(jvm.peak_bytes, kAllowedBytes * 3 / 2) << name_bytes;
        EXPECT_LT(jvm.rotations, 3000 / 10) << name_bytes;
        EXPECT_EQ(jvm.limit.max_watched() == 8192, name_bytes == 0);
    }
}

TEST(TableLimit, WatchesAllThatIsConfiguredOnceThereIsRoom) {
    GrowingJvm jvm{10, 1000};
    jvm.run(500, 2'000'000);
    ASSERT_LT(jvm.limit.max_watched(), 2000U);
    jvm.rotations = 0;
    jvm.run(500, 90'000'000);
    EXPECT_EQ(jvm.limit.max_watched(), 8192U);
    EXPECT_EQ(jvm.rotations, 0);
    EXPECT_LT(jvm.tables.session_name_bytes, 25'000'000U);
}

TEST(TableRoom, IsAnEqualShareOrWhatTheOthersLeave) {
    Tables own;
    own.file_name_bytes = 30;
    EXPECT_EQ((TableRoom{100, 50, 10}.allowed_bytes(own)), 80U);
    EXPECT_EQ((TableRoom{100, 200, 10}.allowed_bytes(own)), 10U);
}

}  // namespace
}  // namespace heapsnoop::fleet
