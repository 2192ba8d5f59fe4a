#include "hotspot/java_names.h"

#include <gtest/gtest.h>

namespace heapsnoop::hotspot {
namespace {

TEST(JavaNames, SignaturesReadAsInSource) {
    EXPECT_EQ(type_name("[B"), "byte[]");
    EXPECT_EQ(type_name("[[Ljava/util/Map$Entry;"), "java.util.Map$Entry[][]");
    EXPECT_EQ(type_name("LLong;"), "Long");
    EXPECT_EQ(type_name(""), "?");
}

TEST(JavaNames, GeneratedClassesKeepTheirNamesBetweenRuns) {
    for (const char* name : {"a/B$$Lambda$12/0x0000000800c01234", "a/B$$Lambda$7/1831932724",
                             "a/B$$Lambda$3+0x00007f01", "a/B$$Lambda.0x000000001a", "a/B$$Lambda$3"}) {
        EXPECT_EQ(class_name(name), "a.B$$Lambda") << name;
    }
    EXPECT_EQ(class_name("a/B$1"), "a.B$1");
}

TEST(JavaNames, ModifiedUtf8BecomesUtf8) {
    EXPECT_EQ(from_modified_utf8("\xed\xa0\xbd\xed\xb8\x80 \xc3\xa9"), "\U0001F600 \u00e9");
    EXPECT_EQ(from_modified_utf8("a\xc0\x80"), std::string("a\0", 2));
    EXPECT_EQ(from_modified_utf8("\xed\xa0\xbd"), "\uFFFD\uFFFD\uFFFD");
}

}  // namespace
}  // namespace heapsnoop::hotspot
