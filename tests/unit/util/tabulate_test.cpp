#include "util/terminal/tabulate.h"

#include <gtest/gtest.h>

namespace heapsnoop {
namespace {

TEST(Tabulate, AlignsWhatATerminalShows) {
    EXPECT_EQ(tabulate({{"A", "B"}, {"漢字", "x"}, {"\n", "\x1b"}}), "A     B\n漢字  x\n\\n    \\x1b\n");
}

TEST(Tabulate, AVeryLongCellStaysWholeAndWidensTheOthersOnlySoFar) {
    const std::string cell(60, 'x');
    EXPECT_EQ(tabulate({{"A", "B"}, {cell, "y"}}), "A" + std::string(49, ' ') + "B\n" + cell + "  y\n");
}

}  // namespace
}  // namespace heapsnoop
