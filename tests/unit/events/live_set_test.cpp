#include "events/live_set.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "events/watched_object.h"

namespace heapsnoop::events {
namespace {

TEST(LiveSet, AgreesWithAMap) {
    std::mt19937_64 random(1);
    LiveSet<WatchedObject> live(1 << 13);
    std::map<ObjectId, uint64_t> sizes;
    for (uint64_t step = 1; step <= 60'000; ++step) {
        // Mostly recent ids, and some from any time. Both kinds repeat.
        const ObjectId id = random() % 4 == 0 ? random() % step : step - random() % std::min<uint64_t>(step, 50);
        const WatchedObject* found = live.find(id);
        ASSERT_EQ(found == nullptr ? 0 : found->size_bytes, sizes.contains(id) ? sizes[id] : 0);
        if (random() % 3 == 0) {
            live.erase(id);
            sizes.erase(id);
        } else {
            WatchedObject object;
            object.size_bytes = sizes[id] = step;
            live.add(id, object);
        }
        ASSERT_EQ(live.size(), sizes.size());
        if (step % 10'000 > 1) continue;
        ASSERT_TRUE(std::ranges::equal(
            live.sorted_by_id(), sizes, {}, [](const auto& entry) { return entry.second->size_bytes; },
            [](const auto& entry) { return entry.second; }));
    }
}

}  // namespace
}  // namespace heapsnoop::events
