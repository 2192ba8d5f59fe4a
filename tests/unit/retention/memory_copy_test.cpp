#include "retention/copy/memory_copy.h"

#include <gtest/gtest.h>

#include <numeric>

#include "retention/graph/references.h"
#include "util/error.h"

namespace heapsnoop::retention {
namespace {

TEST(MemoryCopy, HasEachWordOfItsRangesAndNoOther) {
    std::vector<uint64_t> words(3 << 19);
    std::iota(words.begin(), words.end(), 0);
    const auto at = [&](size_t index) { return std::bit_cast<Address>(words.data()) + index * sizeof(uint64_t); };
    MemoryCopy copy;
    copy.lay_out({{at(1), at(2)}, {at(3), at(5)}, {at(1000), at(words.size())}});
    ASSERT_TRUE(copy.fill(getpid(), Clock::time_point::max()));

    for (const size_t index : {size_t{1}, size_t{3}, size_t{4}, size_t{1000}, size_t{1} << 20, words.size() - 1}) {
        EXPECT_EQ(load<uint64_t>(copy.from(at(index)).data()), index);
    }
    EXPECT_EQ(copy.from(at(3)).size(), 16);
    for (const Address outside : {Address{0}, at(0), at(2), at(5), at(999), at(words.size()), UINT64_MAX}) {
        EXPECT_TRUE(copy.from(outside).empty());
    }
}

TEST(MemoryCopy, GivesUpAtItsDeadlineAndFailsOnWhatIsNotMapped) {
    MemoryCopy copy;
    copy.lay_out({{8, 16}});
    EXPECT_FALSE(copy.fill(getpid(), Clock::time_point::min()));
    EXPECT_THROW(copy.fill(getpid(), Clock::time_point::max()), Error);
}

}  // namespace
}  // namespace heapsnoop::retention
