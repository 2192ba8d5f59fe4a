#include "events/tracker.h"

#include <gtest/gtest.h>

namespace heapsnoop::events {
namespace {

using enum CollectionKind;

class TrackerTest : public testing::Test {
protected:
    void born(Sample sample) {
        sample.live_weight_bytes = 1000;
        watch(sample.id, sample);
    }

    void watch(ObjectId id, const auto& event) {
        WatchedObject object;
        object.set_from(event);
        tracker.watch(id, object);
    }

    void collect(const Collection& collection) { horizons.advance(tracker.add(collection)); }
    Evidence evidence(ObjectId id) { return tracker.find(id)->evidence(horizons); }

    Tracker<WatchedObject> tracker;
    Horizons horizons;
};

TEST_F(TrackerTest, ThePausesOfAConcurrentCycleRepeatTheNumberBeforeThem) {
    EXPECT_EQ(tracker.add(Collection{kRemark}).number, 0U);
    EXPECT_EQ(tracker.add(PastCollection{{kYoung}, 7}).number, 7U);
    std::vector<uint64_t> numbers;
    for (const CollectionKind kind : {kYoung, kRemark, kPause, kCycle, kFull})
        numbers.push_back(tracker.add(Collection{kind}).number);
    EXPECT_EQ(numbers, (std::vector<uint64_t>{8, 8, 8, 9, 10}));
}

TEST_F(TrackerTest, APromotedObjectIsUncheckedUntilTheOldHorizonPassesItsPromotion) {
    born({.id = 1, .time_ns = 10, .space = Space::kEden});
    EXPECT_EQ(evidence(1), Evidence::kUnexamined);
    collect({.start_ns = 20, .young_horizon_ns = 20});
    EXPECT_EQ(evidence(1), Evidence::kConfirmed);

    tracker.add(Move{1, Space::kOld});
    collect({.start_ns = 30, .young_horizon_ns = 30});
    EXPECT_TRUE(tracker.find(1)->is_promoted);
    collect({.kind = kRemark, .start_ns = 40, .old_horizon_ns = 29});
    EXPECT_EQ(evidence(1), Evidence::kUnchecked);
    collect({.kind = kRemark, .start_ns = 50, .old_horizon_ns = 30});
    EXPECT_EQ(evidence(1), Evidence::kConfirmed);
}

TEST_F(TrackerTest, APromotionThatACheckpointInterruptsEndsInTheNextCollection) {
    watch(1, Survivor{{.id = 1, .live_weight_bytes = 1, .space = Space::kEden}, Space::kOld, kNotYetKnown});
    collect({.kind = kFull, .start_ns = 30, .forced = true});
    EXPECT_EQ(tracker.find(1)->old_since_ns, 30U);
    EXPECT_FALSE(tracker.find(1)->is_promoted) << "heapsnoop forced it";
}

TEST_F(TrackerTest, AnObjectWithoutWeightIsNotWatched) {
    watch(1, Sample{.id = 1});
    born({.id = 2});
    std::vector<uint64_t> weights;
    const auto note = [&](const WatchedObject& object) { weights.push_back(object.weight_bytes); };
    for (const Reweigh& reweigh : {Reweigh{1, 5}, Reweigh{2, 2000}, Reweigh{2, 0}}) tracker.add(reweigh, note);
    tracker.add(Free{2}, note);
    EXPECT_EQ(weights, (std::vector<uint64_t>{1000, 2000}));
    EXPECT_EQ(tracker.size(), 0U);
}

TEST_F(TrackerTest, AMappingThatIsNoLongerWatchedIsNotCounted) {
    born({.id = 1, .memory = Memory::kMmap});
    tracker.add(Reweigh{1, 0});
    EXPECT_EQ(tracker.size(), 0U);
}

TEST_F(TrackerTest, MemoryOutsideTheHeapDiesWithoutACollection) {
    born({.id = 1, .time_ns = 10});
    born({.id = 2, .time_ns = 10, .memory = Memory::kMalloc});

    std::vector<Memory> dead;
    tracker.add(OffHeapFree{2, 15}, [&](const WatchedObject& object) { dead.push_back(object.memory); });
    EXPECT_EQ(dead, std::vector{Memory::kMalloc});
    EXPECT_EQ(tracker.find(2), nullptr);
    EXPECT_EQ(tracker.size(), 1U);
}

}  // namespace
}  // namespace heapsnoop::events
