#include "util/terminal/columns.h"

#include <gtest/gtest.h>

namespace heapsnoop {
namespace {

TEST(Columns, CountWideAndCombiningCharacters) { EXPECT_EQ(columns_of("a漢😀e\u0301"), 6); }

TEST(Columns, NeverSplitAWideCharacter) {
    EXPECT_EQ(first_columns("a漢字", 4), "a漢");
    EXPECT_EQ(padded("a漢字", 4), "a漢 ");
    EXPECT_EQ(shortened("漢字漢字", 7), "..漢字");
    EXPECT_EQ(shortened("漢字漢字", 8), "漢字漢字");
    EXPECT_EQ(shortened("漢字", 1), ".");
}

}  // namespace
}  // namespace heapsnoop
