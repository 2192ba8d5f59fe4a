#include "capture/stacks/stacks.h"

#include <gtest/gtest.h>

#include "tests/unit/hotspot/fake_jvm.h"

namespace heapsnoop::capture {
namespace {

using hotspot::FakeJvm;

/// The entry is compiled in any JVM, so it would end the walker's trial by itself.
TEST(Stacks, AVirtualThreadsOwnFramesEndBeforeTheEntryOfItsContinuation) {
    struct : events::Sink {
        void accept(const events::Event& /*event*/) override {}
    } nowhere;
    FakeJvm jvm(21);
    jvm.symbol(0, "jdk/internal/vm/Continuation");
    jvm.symbol(1, "enterSpecial");
    Dictionary dictionary(nowhere);
    Stacks stacks(dictionary, {jvm.decoder()});
    const hs_frame interpreted{FakeJvm::kInner, FakeJvm::kInner + 48}, unknown{1, 1};
    const hs_stack_record record{
        .id = 1, .flags = HS_STACK_VIRTUAL, .frames = {interpreted, FakeJvm::kCompiled, interpreted, unknown}};

    EXPECT_EQ(stacks.add(record, 4).size(), 1);
    EXPECT_TRUE(stacks.find(1).whole);
    EXPECT_EQ(stacks.find(1).depth, 2);  // with the marker at its root
}

}  // namespace
}  // namespace heapsnoop::capture
