#include <gmock/gmock.h>
#include <sys/mman.h>

#include <map>

#include "hotspot/footprint/reservations.h"
#include "target/memory/address_map.h"
#include "target/memory/glibc_malloc.h"
#include "target/process/page_map.h"

namespace heapsnoop::target {
namespace memory_test {

using events::Resident;
using hotspot::Address;
using hotspot::Range;
using hotspot::Ranges;

/// Zeros, but for some words.
struct Words : hotspot::Memory {
    bool read(Address address, std::span<std::byte> out) const override {
        std::ranges::fill(out, std::byte{});
        for (auto at = words.lower_bound(address); at != words.end() && at->first + 8 <= address + out.size(); ++at)
            std::memcpy(&out[at->first - address], &at->second, 8);
        return true;
    }
    void put(Address address, std::initializer_list<uint64_t> values) {
        for (const uint64_t value : values) words[std::exchange(address, address + 8)] = value;
    }
    std::map<Address, uint64_t> words;
};

TEST(AddressMap, CutsMappingsThatTheKernelJoinedAndCountsNoAddressTwice) {
    const auto mappings = Mapping::parse(
        "1000-5000 rw-p 00000000 00:00 0\n"
        "4000-9000 rw-p 00000000 00:00 0\n"
        "9000-a000 ---p 00000000 00:00 0\n"
        "a000-b000 r--s 00000000 fe:00 17     /data/my index\n"
        "b000-c000 r--s 00000000 fe:00 18     /jdk/lib/modules\n"
        "c000-d000 rw-s 00000000 00:01 19     /dev/zero (deleted)\n");
    AddressMap map(mappings);
    map.claim(Ranges({{0x2000, 0x6000}}), Resident::kHeap);
    map.claim(Ranges({{0x3000, 0x7000}, {0x8000, 0xb000}, {9, 1}}), Resident::kCode);
    std::map<Resident::Part, uint64_t> pages;
    for (const auto& piece : map.pieces()) pages[piece.part] += piece.range.bytes() / 0x1000;
    EXPECT_EQ(pages, (decltype(pages){{Resident::kHeap, 4},
                                      {Resident::kCode, 2},
                                      {Resident::kOther, 3},
                                      {Resident::kMappedBuffers, 1},
                                      {Resident::kFiles, 1}}));
}

TEST(PageMap, APageThatWasOnlyReadIsNotResident) {
    const uint64_t page = PageMap::page_bytes();
    void* mapped = mmap(nullptr, 8 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(mapped, 8 * page, MADV_NOHUGEPAGE);
    volatile char* bytes = static_cast<char*>(mapped);
    for (const uint64_t index : {1, 2, 7}) bytes[index * page] = 1;
    EXPECT_EQ(bytes[4 * page], 0);
    const auto start = reinterpret_cast<Address>(mapped);
    PageMap::Found found;
    ASSERT_TRUE(PageMap(Process(getpid())).read({start, start + 8 * page}, found));
    EXPECT_EQ(found.resident.size(), 2);
    EXPECT_EQ(Ranges(found.resident).bytes(), 3 * page);
    munmap(mapped, 8 * page);
}

/// One arena with two free chunks of 1 MiB in its first bin.
struct Arena : testing::Test {
    static constexpr Address kHeap = 64 << 20, kTop = kHeap + 48 + 96, kFirst = kHeap + (1 << 20),
                             kSecond = kHeap + (3 << 20);

    Arena() {
        memory.put(kHeap, {kHeap + 48, 0, 8 << 20, 8 << 20});
        for (Address head = kTop; head < kTop + 127 * 16; head += 16) memory.put(head + 16, {head, head});
        memory.put(kTop + 16, {kFirst, kSecond});
        memory.put(kFirst, {0, 1 << 20 | 1, kSecond, kTop});
        memory.put(kSecond, {0, 1 << 20 | 1, kTop, kFirst});
    }
    GlibcMalloc glibc() const { return {memory, resident, Ranges({{kHeap, 2 * kHeap}}), {}, {}}; }

    Words memory;
    Ranges resident{{{kHeap, kSecond + (1 << 19)}}};
};

TEST_F(Arena, OnlyWhatIsResidentCountsAsFree) {
    EXPECT_EQ(glibc().heaps().bytes(), 8 << 20);
    EXPECT_EQ(glibc().free_bytes(100), 3 << 19);
    EXPECT_EQ(glibc().free_bytes(1), std::nullopt);
}

TEST_F(Arena, AListWithoutAnEndIsUnknown) {
    memory.put(kSecond + 16, {kFirst});
    EXPECT_EQ(glibc().free_bytes(1 << 20), std::nullopt);
}

TEST_F(Arena, AChunkThatIsLargerThanItsHeapIsUnknown) {
    for (const uint64_t bytes : {uint64_t{1} << 40, ~uint64_t{0}}) {
        memory.put(kSecond + 8, {bytes});
        EXPECT_EQ(glibc().free_bytes(100), std::nullopt);
    }
}

TEST_F(Arena, MappedBlocksAreFoundBehindOtherMemory) {
    const uint64_t page = PageMap::page_bytes();
    memory.put(kFirst + 3 * page, {0, 2 * page | 2});
    memory.put(kFirst + 5 * page, {0, page | 2});
    memory.put(kFirst + 6 * page, {0, kHeap | 2});
    EXPECT_EQ(glibc().mapped_blocks(Ranges({{kFirst, kSecond}}), 100).bytes(), 3 * page);
}

TEST(MetaspaceList, MustAddUpAndEnd) {
    Words memory;
    const hotspot::MetaspaceList list{0x1000, 0x1008};
    memory.put(0x1000, {7, 0x2000, 0, 0, (96 << 20) / 8});
    memory.put(0x2000, {0x3000, 1 << 30, 64 << 20});
    memory.put(0x3000, {0, 2U << 30, 32 << 20});
    EXPECT_EQ(Ranges(list.nodes(memory)).bytes(), 96 << 20);
    memory.put(0x3010, {16 << 20});
    EXPECT_THAT(list.nodes(memory), testing::IsEmpty());
    memory.put(0x3000, {0x2000});
    EXPECT_THAT(list.nodes(memory), testing::IsEmpty());
}

}  // namespace memory_test
}  // namespace heapsnoop::target
