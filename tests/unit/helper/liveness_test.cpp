#include <cmath>
#include <map>
#include <mutex>
#include <random>
#include <shared_mutex>

#include "jvmti-map/liveness/pause_observer.h"
#include "jvmti-map/liveness/watched_set_maintainer.h"
#include "tests/unit/helper/fixture.h"

namespace helper {
namespace {

/// A weak handle is a word on the C heap, so that the sanitizers see each use of it. Only making one, and
/// ExceptionCheck, wait for a safepoint.
struct FakeJni : JNIEnv {
    FakeJni() : JNIEnv{&table} {
        table.ExceptionClear = [](JNIEnv*) {};
        table.ExceptionCheck = [](JNIEnv* jni) -> jboolean {
            auto& self = *static_cast<FakeJni*>(jni);
            self.was_checked.store(true, std::memory_order_relaxed);
            const std::shared_lock running(self.safepoint);
            return JNI_FALSE;
        };
        table.NewWeakGlobalRef = [](JNIEnv* jni, jobject object) -> jweak {
            auto& self = *static_cast<FakeJni*>(jni);
            const std::shared_lock running(self.safepoint);
            if (self.is_out_of_memory) return nullptr;
            self.handles.fetch_add(1, std::memory_order_relaxed);
            return reinterpret_cast<jweak>(new uintptr_t(hotspot::raw_address(object)));
        };
        table.DeleteWeakGlobalRef = [](JNIEnv* jni, jweak handle) {
            if (handle != nullptr) static_cast<FakeJni*>(jni)->handles.fetch_sub(1, std::memory_order_relaxed);
            delete reinterpret_cast<uintptr_t*>(handle);
        };
    }

    JNINativeInterface_ table{};
    std::shared_mutex safepoint;
    std::atomic<int> handles;
    std::atomic<bool> was_checked;
    bool is_out_of_memory = false;
};

/// An object's address is its id, plus a multiple of kMoveBytes.
struct LivenessTest : HelperTest {
    static constexpr uint64_t kWeightBytes = 1024, kMoveBytes = uint64_t{1} << 32;

    LivenessTest() {
        hotspot::layout.spaces.heap_end = UINT64_MAX;
        hotspot::layout.counters = {.young_collections = reinterpret_cast<uintptr_t>(&young_collections),
                                    .full_collections = reinterpret_cast<uintptr_t>(&full_collections)};
        watched->configure(kWeightBytes, 1024);
        probes.batch = [this](const hs_batch& batch) {
            for (const hs_change& change : std::span(batch.changes, batch.header.count))
                reported[batch.header.kind][change.id] = change.watch_weight_bytes;
        };
    }

    ~LivenessTest() override {
        maintainer.drop_all(&jni);
        EXPECT_EQ(watched->size(), 0U);
        EXPECT_EQ(jni.handles, 0);
    }

    hs_object allocate(uint64_t id, uint64_t priority_bytes = kWeightBytes) {
        hs_alloc alloc{.object = {.id = id, .weight_bytes = kWeightBytes}, .priority_bytes = priority_bytes};
        const WatchedSet::Admission admission(*watched, &jni, reinterpret_cast<jobject>(&id), alloc);
        batcher.post(alloc, pauses);
        return alloc.object;
    }

    static uint64_t draw_priority(std::mt19937_64& random) {
        return static_cast<uint64_t>(kWeightBytes / (1 - std::generate_canonical<double, 32>(random)));
    }

    /// Moves the objects that do not die.
    void collect(const std::function<bool(uint64_t)>& dies) {
        const std::unique_lock stopped(jni.safepoint);
        observer.on_start();
        watched->for_each([&](uint32_t index) {
            auto& address = *reinterpret_cast<uintptr_t*>(watched->place(index).handle);
            if (index % 256 == 0) std::this_thread::yield();
            address = dies(address % kMoveBytes) ? 0 : address + kMoveBytes;
        });
        young_collections++;
        observer.on_finish();
    }

    FakeJni jni;
    uint32_t young_collections = 0, full_collections = 0;
    std::map<int, std::map<uint64_t, uint64_t>> reported;  // by kind and id, the weight

    std::unique_ptr<WatchedSet> watched = std::make_unique<WatchedSet>();
    std::unique_ptr<GcEventQueue::Storage> storage = std::make_unique<GcEventQueue::Storage>();
    HumongousMoves humongous;
    SampleBatcher::Buffer buffer;
    SampleBatcher batcher{buffer};
    PauseCounters pauses;
    Sampler sampler;
    Wakeup wakeup;
    ChangeReporter reporter{batcher, pauses};
    GcEventQueue gc_events{*storage, *watched, reporter};
    std::unique_ptr<ZFollower::Storage> z_storage = std::make_unique<ZFollower::Storage>();
    ZFollower z_follower{*z_storage, pauses, *watched, reporter};
    PauseObserver observer{pauses, *watched, gc_events, humongous, z_follower, sampler, batcher, wakeup};
    WatchedSetMaintainer maintainer{*watched, gc_events, reporter};
};

using testing::ElementsAre;
using testing::Key;

TEST_F(LivenessTest, ASlotIsReusedOnlyOnceItsDeathHasBeenReported) {
    for (const uint64_t id : {1, 2, 3}) EXPECT_EQ(allocate(id).watch_slot, id - 1);
    collect([](uint64_t id) { return id != 2; });
    EXPECT_EQ(allocate(4).watch_slot, 3U);

    maintainer.balance(&jni);
    EXPECT_THAT(reported[HS_BATCH_FREE], ElementsAre(Key(1), Key(3)));
    EXPECT_THAT(reported[HS_BATCH_MOVE], ElementsAre(Key(2)));
    EXPECT_EQ(allocate(5).watch_slot, 0U);
    EXPECT_EQ(allocate(6).watch_slot, 2U);
}

TEST_F(LivenessTest, AnObjectIsNotSweptWhileItsSampleIsBeingPosted) {
    probes.sample = [&](const hs_alloc&) {
        collect([](uint64_t) { return true; });
        maintainer.balance(&jni);
        maintainer.list_all();
    };
    allocate(1);
    EXPECT_THAT(reported, ElementsAre(Key(HS_BATCH_RESYNC)));
}

TEST_F(LivenessTest, AHandleOutlastsThePauseThatIsLookingAtIt) {
    allocate(1);
    std::jthread helpers_thread;
    collect([&](uint64_t) {
        helpers_thread = std::jthread([&] { maintainer.drop_all(&jni); });
        while (!jni.was_checked && jni.handles != 0) std::this_thread::yield();
        EXPECT_EQ(jni.handles, 1);
        return true;
    });
    helpers_thread.join();
    EXPECT_EQ(jni.handles, 0);
}

TEST_F(LivenessTest, AnObjectWithTooLowAPriorityOrWithoutAHandleIsNotWatched) {
    EXPECT_EQ(allocate(1, kWeightBytes - 1).watch_weight_bytes, 0U);
    jni.is_out_of_memory = true;
    EXPECT_EQ(allocate(2).watch_weight_bytes, 0U);
    EXPECT_EQ(watched->size(), 0U);
}

TEST_F(LivenessTest, TheSetDoesNotFillWhileTheHelpersThreadIsAway) {
    std::mt19937_64 random(1);
    for (uint64_t id = 1; id <= 20'000; id++) allocate(id, draw_priority(random));
    EXPECT_THAT(watched->size(), testing::AllOf(testing::Gt(768U), testing::Lt(1024U)));
}

TEST_F(LivenessTest, ThinningKeepsTheTotalWeight) {
    constexpr uint64_t kObjects = 20'000;
    std::mt19937_64 random(2);
    for (uint64_t id = 1; id <= kObjects; id++) {
        allocate(id, draw_priority(random));
        if (watched->size() >= 768) maintainer.balance(&jni);
    }
    maintainer.list_all();
    double total_bytes = 0;
    for (const auto& [id, weight_bytes] : reported[HS_BATCH_RESYNC]) total_bytes += static_cast<double>(weight_bytes);
    // One object in 32 is the densest sample that fits.
    EXPECT_THAT(reported[HS_BATCH_RESYNC], testing::Each(testing::Pair(testing::_, 32 * kWeightBytes)));
    EXPECT_NEAR(total_bytes / kWeightBytes, kObjects, kSigmas * std::sqrt(kObjects * 31));
}

TEST_F(LivenessTest, AFullQueueLeavesAGapAndStillFreesTheDead) {
    std::vector<uint32_t> sequences;
    probes.gc = [&](const hs_gc& gc) { sequences.push_back(gc.sequence); };
    for (int pause = 0; pause < 1024; pause++) collect({});
    allocate(1);
    collect([](uint64_t) { return true; });
    maintainer.balance(&jni);
    collect({});
    maintainer.balance(&jni);

    ASSERT_EQ(sequences.size(), 1025U);
    EXPECT_EQ(sequences[1023], 1023U);
    EXPECT_EQ(sequences[1024], 1026U);  // after the gap and the batch with the death
    EXPECT_EQ(watched->size(), 0U);
}

TEST_F(LivenessTest, EachWatchEndsOnceWhileThreadsAllocateCollectAndThin) {
    constexpr int kAllocators = 3, kEach = 4000, kIds = kAllocators * kEach + 1;
    const auto dies = [](uint64_t id) { return id % 4 != 0; };
    std::vector<std::atomic<int>> open_watches(kIds);
    watched->configure(kWeightBytes, 256);
    probes.sample = [&](const hs_alloc& alloc) {
        if (alloc.object.watch_weight_bytes != 0) open_watches[alloc.object.id].store(1, std::memory_order_relaxed);
    };
    int deaths = 0;
    probes.batch = [&](const hs_batch& batch) {
        for (const hs_change& change : std::span(batch.changes, batch.header.count)) {
            // An object that is thinned out as it dies is also reported dead, with no weight.
            const bool is_death = batch.header.kind == HS_BATCH_FREE && change.watch_weight_bytes != 0;
            const bool is_thinned = batch.header.kind == HS_BATCH_REWEIGH && change.watch_weight_bytes == 0;
            EXPECT_TRUE(!is_death || dies(change.id));
            deaths += is_death ? 1 : 0;
            if (!is_death && !is_thinned && batch.header.kind != HS_BATCH_RESYNC) continue;
            EXPECT_EQ(open_watches[change.id].fetch_sub(1, std::memory_order_relaxed), 1) << change.id;
        }
    };

    // The allocators keep step with the others without synchronising with them, which would hide races.
    std::atomic<int> allocating = kAllocators, rounds[2];
    in_threads(kAllocators + 2, [&](int thread) {
        if (thread >= kAllocators) {
            for (; allocating.load(std::memory_order_relaxed) != 0; std::this_thread::yield()) {
                thread == kAllocators ? collect(dies) : maintainer.balance(&jni);
                rounds[thread - kAllocators].fetch_add(1, std::memory_order_relaxed);
            }
            return;
        }
        std::mt19937_64 random(thread);
        for (int count = 1; count <= kEach; count++) {
            allocate(thread * kEach + count, draw_priority(random));
            for (const auto& round : rounds) {
                while (round.load(std::memory_order_relaxed) < count / 40) std::this_thread::yield();
            }
        }
        allocating--;
    });
    collect(dies);
    maintainer.balance(&jni);
    maintainer.list_all();
    EXPECT_GT(deaths, 0);
    EXPECT_EQ(std::count(open_watches.begin(), open_watches.end(), 0), kIds);
}

TEST(QueueTest, ItemsArriveInOrderThroughAQueueThatIsOftenFull) {
    constexpr int kItems = 2000;
    Queue<int, 64> queue;
    in_threads(2, [&](int thread) {
        for (int expected = 0, item = 0; expected < kItems; expected++) {
            while (!(thread == 0 ? queue.push(item = expected) : queue.pop(item))) std::this_thread::yield();
            EXPECT_EQ(item, expected);
        }
    });
}

TEST(HumongousMovesTest, AnObjectIsFollowedByItsRankAmongThoseOfItsShape) {
    const HumongousMoves moves{.before = {6, {10, 20, 30, 40, 50, 60}, {'a', 'b', 'a', 'c', 'd', 'd'}},
                               .after = {4, {1, 2, 3, 4}, {'a', 'b', 'a', 'd'}}};
    using testing::FieldsAre;
    EXPECT_THAT(moves.fate_of(10), FieldsAre(1, true));
    EXPECT_THAT(moves.fate_of(20), FieldsAre(2, true));
    EXPECT_THAT(moves.fate_of(30), FieldsAre(3, true));
    EXPECT_THAT(moves.fate_of(40), FieldsAre(0, true));
    EXPECT_THAT(moves.fate_of(50), FieldsAre(0, false));  // one of two has died
    EXPECT_THAT(moves.fate_of(70), FieldsAre(0, false));
}

}  // namespace
}  // namespace helper
