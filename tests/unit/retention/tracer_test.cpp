#include "retention/graph/tracer.h"

#include <gmock/gmock.h>

#include "analysis/rows/thread_pools.h"
#include "fake_heap.h"
#include "retention/answers/histogram.h"
#include "util/error.h"

namespace heapsnoop::retention {
namespace {

using events::Via;
using testing::ElementsAre;

class Tracing : public testing::Test {
protected:
    bool trace() {
        reader.emplace(heap.snapshot);
        return tracer.emplace(*reader, nullptr, graph).trace();
    }

    /// The objects that each top branch of that kind retains.
    std::vector<uint64_t> retained(Via via) {
        if (retention.branches.empty()) retention = summarize(graph, {}, analysis::Grouper({}), 1000);
        std::vector<uint64_t> objects;
        for (const events::Branch& branch : retention.branches) {
            if (branch.parent == events::Branch::kTop && branch.link.via == via)
                objects.push_back(branch.retained.objects);
        }
        return objects;
    }

    uint64_t pairs(Counted counted) {
        const auto rows = histogram(*reader, graph, tracer->marks(), counted);
        return std::ranges::find(rows, "Pair", &events::ClassAmount::type)->amount.objects;
    }

    FakeHeap heap;
    ObjectGraph graph;
    std::optional<HeapReader> reader;
    std::optional<Tracer> tracer;
    events::Retention retention;
};

TEST_F(Tracing, AnObjectBelongsToTheStrongestWayThatReachesIt) {
    const Address strong = heap.make(heap.pair), local = heap.make(heap.pair, {strong});
    const Address soft = heap.make(heap.pair, {local}), weak = heap.make(heap.pair, {soft});
    const auto references = [&](ClassIndex type, Address one, Address other) {
        return heap.make(heap.pair, {heap.make(type, {one}), heap.make(type, {other})});
    };
    heap.hold_statically(
        "all", heap.make(heap.array, {references(heap.weak, weak, soft), references(heap.soft, soft, strong), strong}));
    heap.hold_on_stack({local, strong});
    heap.make(heap.pair, {weak});

    ASSERT_TRUE(trace());
    EXPECT_EQ(pairs(Counted::kSurvivors), 5);
    EXPECT_EQ(pairs(Counted::kReachable), 6);
    EXPECT_EQ(pairs(Counted::kAll), 7);
    EXPECT_THAT(retained(Via::kStatic), ElementsAre(8));
    for (const Via via : {Via::kLocal, Via::kSoft, Via::kWeak}) EXPECT_THAT(retained(via), ElementsAre(1));
}

TEST_F(Tracing, NeitherOfTwoStaticFieldsRetainsWhatTheyShare) {
    const Address shared = heap.make(heap.pair, {heap.make(heap.pair)});
    heap.hold_statically("one", heap.make(heap.pair, {shared}));
    heap.hold_statically("other", shared);

    ASSERT_TRUE(trace());
    EXPECT_THAT(retained(Via::kStatic), ElementsAre(1));
    EXPECT_THAT(retained(Via::kSeveralRoots), ElementsAre(2));
}

TEST_F(Tracing, WhatTheStacksOfTwoThreadsShareBelongsToNeither) {
    const Address shared = heap.make(heap.pair);
    const Address chunk = heap.make(heap.chunk);
    heap.put<uint32_t>(chunk + 12, 2);
    heap.make(heap.array, {0, 0});  // room for its frames
    heap.put(chunk + 24, heap.make(heap.pair, {shared}));
    heap.hold_statically("virtual", chunk);
    heap.hold_on_stack({heap.make(heap.pair, {shared})});

    ASSERT_TRUE(trace());
    EXPECT_THAT(retained(Via::kStatic), ElementsAre(2));
    EXPECT_THAT(retained(Via::kLocal), ElementsAre(1));
    EXPECT_THAT(retained(Via::kSeveralRoots), ElementsAre(1));
}

TEST_F(Tracing, AWordOnAStackThatOnlyLooksLikeAnObjectHoldsNothing) {
    // The inside of this array spells the header of a Pair.
    const Address array = heap.make(heap.array, {0, 0, 0, 0, 0, 0, 0, 0});
    const Address in_unused_tlab = heap.make(heap.pair);
    heap.hold_on_stack({array + 16, array + 4, in_unused_tlab, 1, UINT64_MAX});
    heap.snapshot.threads[0].unused_tlab = {in_unused_tlab, in_unused_tlab + 24};
    heap.hold_statically("soft", heap.make(heap.soft));
    heap.snapshot.jvm_globals = {array};
    heap.put<uint32_t>(array + 24, heap.snapshot.classes.classes[heap.pair].address);

    ASSERT_TRUE(trace());
    EXPECT_THAT(retained(Via::kLocal), ElementsAre());
}

TEST_F(Tracing, AStaleWordDoesNotReviveTheCopyThatAnEvacuationLeftBehind) {
    const Address old_copy = heap.make(heap.pair), new_copy = heap.make(heap.pair);
    heap.put(old_copy, new_copy | 3);
    heap.hold_statically("moved", new_copy);
    heap.hold_on_stack({old_copy});

    ASSERT_TRUE(trace());
    EXPECT_EQ(pairs(Counted::kReachable), 1);
}

TEST_F(Tracing, AStrongReferenceToNoObjectMeansThatTheCopyIsTorn) {
    heap.hold_statically("broken", heap.make(heap.pair, {FakeHeap::kStart + 4000}));
    EXPECT_FALSE(trace());
}

TEST_F(Tracing, ShenandoahsOldCopyLeadsToTheNewOne) {
    heap.snapshot.collector = events::Collector::kShenandoah;
    const Address old_copy = heap.make(heap.pair), new_copy = heap.make(heap.pair, {heap.make(heap.pair)});
    heap.put(old_copy, new_copy | 3);
    heap.hold_statically("both", heap.make(heap.array, {old_copy, new_copy, old_copy}));

    ASSERT_TRUE(trace());
    EXPECT_EQ(tracer->node_at(old_copy), tracer->node_at(new_copy));
    EXPECT_THAT(retained(Via::kStatic), ElementsAre(3));
}

TEST_F(Tracing, ClassesThatContradictThemselvesAreRefused) {
    heap.snapshot.classes.classes[2].references = {16};
    EXPECT_THROW(trace(), Error);
}

TEST(GenerationalZ, AReferenceIsForwardedByTheGenerationThatHasMovedSinceItsColour) {
    constexpr Address kBase = uint64_t{1} << 42, kEntries = 0x1000;
#ifdef __aarch64__
    constexpr uint64_t kInverted = 0xf000;
#else
    constexpr uint64_t kInverted = 0;
#endif
    constexpr uint64_t kPage = 2 << 20, kGood = 0x1000 ^ kInverted, kBeforeYoung = 0x2000 ^ kInverted,
                       kBeforeOld = 0x4000 ^ kInverted, kBeforeBoth = 0x8000 ^ kInverted;
    const auto entry = [](uint64_t from, uint64_t to) { return from / 8 << 46 | to << 1 | 1; };
    const std::array<uint64_t, 8> entries{entry(64, 1000), 0, entry(0, 3000), 0, 0, entry(64, 2000)};
    Snapshot snapshot;
    snapshot.outside.lay_out({{kEntries, kEntries + sizeof entries}});
    std::memcpy(snapshot.outside.from(kEntries).data(), entries.data(), sizeof entries);
    snapshot.extent.z = {
        .kind = hotspot::ZKind::kGenerational, .base = kBase, .offset_mask = kBase - 1, .good_colour = kGood};
    snapshot.extent.z.forwardings[hotspot::ZState::kYoung] = {{{kPage, 2 * kPage}, 3, {kEntries, kEntries + 32}}};
    snapshot.extent.z.forwardings[hotspot::ZState::kOld] = {{{kPage, 2 * kPage}, 3, {kEntries + 32, kEntries + 64}}};
    const References references(snapshot);
    const auto offset = [&](uint64_t in_page, uint64_t colour) {
        return references.in_handle(hotspot::ZPointer::encode(kBase + kPage + in_page, colour)) - kBase;
    };

    EXPECT_EQ(offset(64, kGood), kPage + 64);
    EXPECT_EQ(offset(64, kBeforeYoung), 1000);
    EXPECT_EQ(offset(0, kBeforeYoung), 3000);
    EXPECT_EQ(offset(64, kBeforeOld), 2000);
    EXPECT_EQ(offset(64, kBeforeBoth), 1000);
    EXPECT_EQ(offset(64, kBeforeBoth | 0x30), 2000);  // from an old object to another
    EXPECT_EQ(offset(8, kBeforeYoung), kPage + 8);    // not moved yet
    EXPECT_EQ(references.in_handle(kGood), 0);
}

TEST(PoolNames, KeepTheNumbersThatAllShare) {
    EXPECT_THAT(
        analysis::pool_names({"pool-1-thread-1", "main", "pool-1-thread-12", "8080-exec-3", "worker-7", "8443-exec-3"}),
        ElementsAre("pool-1-thread-#", "main", "pool-1-thread-#", "#-exec-3", "worker-7", "#-exec-3"));
}

}  // namespace
}  // namespace heapsnoop::retention
