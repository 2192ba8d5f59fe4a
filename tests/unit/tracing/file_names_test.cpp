#include "tracing/file_names.h"

#include "streams.h"

namespace heapsnoop::tracing {
namespace {

TEST(FileNames, FurtherJvmsAreRecordedBesideTheFirst) {
    EXPECT_EQ(sibling_name("out/run.hsnp", 42), "out/run.42.hsnp");
    EXPECT_EQ(sibling_name("v1.2/run", 42), "v1.2/run.42.hsnp");
    EXPECT_EQ(sibling_name("run.bin", 42), "run.bin.42.hsnp");
}

TEST(FileNames, BesideADeviceTheyGetTheDefaultName) {
    for (const std::string& name : {default_recording_name(42), sibling_name("/dev/fd/3", 42)}) {
        EXPECT_THAT(name, testing::MatchesRegex(R"(heapsnoop-[0-9]{8}-[0-9]{6}-42\.hsnp)"));
    }
}

TEST(FileNames, StandardOutputIsKnownByAnyName) {
    const ScratchDirectory scratch;
    for (const char* name : {"-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"})
        EXPECT_TRUE(names_stdout(name)) << name;
    EXPECT_FALSE(names_stdout("/dev/null"));
    EXPECT_FALSE(names_stdout(scratch.write("old.hsnp", "")));
    EXPECT_FALSE(names_stdout(scratch.path + "/new.hsnp"));
}

}  // namespace
}  // namespace heapsnoop::tracing
