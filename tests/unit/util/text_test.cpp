#include "util/text.h"

#include <gtest/gtest.h>

namespace heapsnoop {
namespace {

using namespace std::string_view_literals;

TEST(Printable, KeepsOrdinaryTextInAnyScript) { EXPECT_EQ(printable("a<b>\"ü 线程 😀"), "a<b>\"ü 线程 😀"); }

TEST(Printable, ShowsWhatWouldSteerATerminal) {
    EXPECT_EQ(printable("a\n\t\r\0\x1b[2J\x7f"sv), R"(a\n\t\r\x00\x1b[2J\x7f)");
    EXPECT_EQ(printable("\xc2\x9b \u202e\u202c \u2066\u2069 \U000e0041"),
              R"(\u009b \u202e\u202c \u2066\u2069 \U000e0041)");
}

TEST(Printable, ShowsBytesThatAreNotUtf8) {
    EXPECT_EQ(printable("\x9b|\xc0\x80|\xed\xa0\x80|\xe2\x82"), R"(\x9b|\xc0\x80|\xed\xa0\x80|\xe2\x82)");
}

TEST(FirstBytes, SplitsNoCharacter) {
    EXPECT_EQ(first_bytes("a线程", 7), "a线程");
    EXPECT_EQ(first_bytes("a线程", 6), "a线");
    EXPECT_EQ(first_bytes("a线程", 4), "a线");
    EXPECT_EQ(first_bytes("线", 2), "");
    EXPECT_EQ(first_bytes("\x80\x80\x80", 2), "\x80\x80");
}

TEST(ValidUtf8, ReplacesOnlyBadBytes) { EXPECT_EQ(valid_utf8("\n线\xe2(\xff"), "\n线\ufffd(\ufffd"); }

}  // namespace
}  // namespace heapsnoop
