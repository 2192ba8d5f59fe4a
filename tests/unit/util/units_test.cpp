#include "util/units.h"

#include <gtest/gtest.h>

#include "util/error.h"

namespace heapsnoop {
namespace {

using namespace std::chrono_literals;

TEST(Units, ParsesSizes) {
    EXPECT_EQ(parse_bytes("0"), 0);
    EXPECT_EQ(parse_bytes("4096"), 4096);
    EXPECT_EQ(parse_bytes("512k"), 512 * 1024);
    EXPECT_EQ(parse_bytes("1.5MiB"), 1536 * 1024);
    EXPECT_EQ(parse_bytes("2 GB"), 2ULL << 30);
    for (const char* bad : {"", "k", "-1", "-0", "1x", "1e3", "nan", "inf", "1kk", " 1", "99999999t"}) {
        EXPECT_THROW(parse_bytes(bad), UsageError) << bad;
    }
}

TEST(Units, ParsesDurations) {
    EXPECT_EQ(parse_duration("30"), 30s);
    EXPECT_EQ(parse_duration("250ms"), 250ms);
    EXPECT_EQ(parse_duration("5m"), 5min);
    EXPECT_EQ(parse_duration("1.5h"), 90min);
    for (const char* bad : {"", "s", "-5s", "5 parsecs", "999999d"}) {
        EXPECT_THROW(parse_duration(bad), UsageError) << bad;
    }
}

TEST(Units, ParsesCounts) {
    EXPECT_EQ(parse_count("20"), 20);
    for (const char* bad : {"", "-1", "1.5", "2x", "18446744073709551616"}) {
        EXPECT_THROW(parse_count(bad), UsageError) << bad;
    }
}

TEST(Units, RoundsIntoTheNextUnit) {
    EXPECT_EQ(format_bytes(0), "0 B");
    EXPECT_EQ(format_bytes(1023), "1023 B");
    EXPECT_EQ(format_bytes(1536), "1.50 KiB");
    EXPECT_EQ(format_bytes((1 << 20) - 1), "1.00 MiB");
    EXPECT_EQ(format_bytes(256 << 20), "256 MiB");
    EXPECT_EQ(format_bytes(UINT64_MAX), "16.0 EiB");
    EXPECT_EQ(format_count(999), "999");
    EXPECT_EQ(format_count(999'999), "1.00M");
    EXPECT_EQ(format_duration(0s), "0 ms");
    EXPECT_EQ(format_duration(250ms), "250 ms");
    EXPECT_EQ(format_duration(999'700us), "1 s");
    EXPECT_EQ(format_duration(12'540ms), "12.5 s");
    EXPECT_EQ(format_duration(59'990ms), "1 min");
    EXPECT_EQ(format_duration(303s), "5 min 3 s");
    EXPECT_EQ(format_duration(130min), "2 h 10 min");
}

}  // namespace
}  // namespace heapsnoop
