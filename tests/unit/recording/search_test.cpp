#include <gmock/gmock.h>

#include "files.h"
#include "recording/blocks.h"
#include "recording/encoder.h"
#include "recording/search_check.h"
#include "searches.h"

namespace heapsnoop::recording {
namespace {

using events::Branch;
using events::Retention;

Retention search_of(size_t branches) {
    std::mt19937_64 random(branches);
    return random_search(random, branches);
}

void expect_refused_after(void (*spoil)(Retention&), const std::string& words) {
    Retention search = search_of(5);
    spoil(search);
    const std::string bytes = write_all({events::Start{}, search}).bytes;
    EXPECT_THAT([&] { read_all(bytes); }, testing::ThrowsMessage<Error>(testing::HasSubstr(words)));
}

TEST(RecordedSearch, CanBeLargerThanABlockAndIsWholeOrAbsent) {
    Retention search = search_of(1000);
    search.branches[7].link.name.assign(2 * kMaxBlockBytes, 'x');
    const Events events{events::Start{}, search, events::End{}};
    const Written written = write_all(events, 1);
    EXPECT_TRUE(same(read_all(written.bytes), events));
    for (size_t size = written.size_after_flush[1] - 1; size > 5000; size -= 5000) {
        EXPECT_TRUE(same(read_all(written.bytes.substr(0, size)), {events::Start{}})) << size;
    }
}

TEST(RecordedSearch, IsRefusedUnlessItIsATree) {
    expect_refused_after([](Retention& it) { it.branches[2].parent = 2; }, "does not follow its parent");
    expect_refused_after([](Retention& it) { it.branches[2].parent = 4; }, "does not follow its parent");
    expect_refused_after([](Retention& it) { it.branches = {{}, {}, {.parent = 0}}; }, "does not follow its parent");
    expect_refused_after([](Retention& it) { it.holders[0].branch = 5; }, "a holder is no branch");
    expect_refused_after([](Retention& it) { it.holders[0].chain[1].period = 3; }, "longer than its chain");
    expect_refused_after([](Retention& it) { it.loaders[0].chain[0].period = 2; }, "longer than its chain");
}

TEST(RecordedSearch, IsRefusedIfItsSizesDoNotAddUp) {
    expect_refused_after([](Retention& it) { it.branches[0].retained.bytes--; }, "a part above its whole");
    expect_refused_after([](Retention& it) { it.branches[4].classes[0].amount.objects++; }, "a part above its whole");
    expect_refused_after([](Retention& it) { it.branches[0].retained.bytes = UINT64_MAX; }, "a part above its whole");
    expect_refused_after([](Retention& it) { it.holders[0].classes[0].amount.bytes = UINT64_MAX; }, "a part above");
}

TEST(RecordedSearch, IsRefusedBeyondItsLimits) {
    expect_refused_after([](Retention& it) { it.holders.resize(kMaxSearchItems + 1); }, "a list is too long");
    expect_refused_after([](Retention& it) { it.branches.resize(kMaxSearchBranches + 1); }, "a list is too long");
    expect_refused_after([](Retention& it) { it.loaders[0].type.assign(kMaxSearchBytes, 'x'); }, "too large");
    const auto deepen = [](Retention& it) {
        it = {};
        for (uint32_t depth = 0; depth <= kMaxSearchDepth; depth++) it.branches.push_back({depth + Branch::kTop});
    };
    expect_refused_after(deepen, "deeper than 256");
}

TEST(RecordedSearch, WithAnyByteChangedIsRefusedOrSound) {
    const std::string good = std::string("\x01\x00", 2) + search_records(search_of(6)).front();
    size_t refused = 0;
    for (size_t at = 0; at < good.size(); at++) {
        for (const char byte : {'\x00', '\x05', '\x7f', '\xff'}) {
            std::string bad = good;
            bad[at] = byte;
            try {
                const Events events = read_all(std::string(BlockPacker().pack(bad)));
                EXPECT_TRUE(same(read_all(write_all(events).bytes), events)) << at;
            } catch (const Error&) {
                refused++;
            }
        }
    }
    EXPECT_GT(refused, good.size());
}

}  // namespace
}  // namespace heapsnoop::recording
