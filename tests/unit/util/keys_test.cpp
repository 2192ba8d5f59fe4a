#include "util/terminal/keys.h"

#include <gtest/gtest.h>

namespace heapsnoop {
namespace {

TEST(Keys, SequencesBecomeKeys) {
    const std::vector<Key> keys{{Key::kUp},       {Key::kDown},  {Key::kByte, 'q'},
                                {Key::kPageDown}, {Key::kEnter}, {Key::kEscape}};
    EXPECT_EQ(parse_keys("\x1b[A\x1bOBq\x1b[6~\r\x1b"), keys);
}

TEST(Keys, UnknownAndCutSequencesPressNothing) { EXPECT_TRUE(parse_keys("\x1b[1;5s\x1bOq\x1b[1;").empty()); }

}  // namespace
}  // namespace heapsnoop
