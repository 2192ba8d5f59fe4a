#include "hotspot/array_fill.h"

#include <gtest/gtest.h>

#include "fake_jvm.h"

namespace heapsnoop::hotspot {
namespace {

constexpr Range kArray{4096, 4096 + 16 + (1 << 20)};

FakeMemory array_with(uint64_t used_bytes, Address length_offset = 12, uint32_t length = 1 << 20) {
    FakeMemory memory;
    memory.bytes.resize(kArray.end);
    memory.put(kArray.start + length_offset, length);
    std::fill_n(&memory.bytes[kArray.start + 24], used_bytes, 'x');
    return memory;
}

TEST(ArrayFill, IsFoundToA256thOfTheSize) {
    for (const uint64_t used_bytes : {0, 5000, 700'000, (1 << 20) - 8}) {
        const auto found = static_cast<double>(filled_bytes_of_array(array_with(used_bytes), kArray).value_or(1 << 30));
        EXPECT_NEAR(found, static_cast<double>(used_bytes), 4096);
    }
}

TEST(ArrayFill, IsUnknownOfARingWhoseHeadHasMovedOn) {
    FakeMemory ring = array_with(700'000);
    std::fill_n(&ring.bytes[kArray.start + 24], 10'000, 0);
    EXPECT_FALSE(filled_bytes_of_array(ring, kArray));
}

TEST(ArrayFill, AllowsForEachHeaderAndElement) {
    for (const Address offset : {8, 12, 16}) {
        for (const uint32_t element_bytes : {1, 2, 4, 8})
            EXPECT_TRUE(filled_bytes_of_array(array_with(9000, offset, (1 << 20) / element_bytes), kArray));
    }
}

TEST(ArrayFill, IsUnknownWhereAnotherObjectIsOrMemoryIsMissing) {
    EXPECT_FALSE(filled_bytes_of_array(array_with(9000, 12, 1'000'000), kArray));
    EXPECT_FALSE(filled_bytes_of_array(array_with(9000, 12, 0), kArray));
    FakeMemory cut = array_with(9000);
    cut.bytes.resize(500'000);
    EXPECT_FALSE(filled_bytes_of_array(cut, kArray));
}

}  // namespace
}  // namespace heapsnoop::hotspot
