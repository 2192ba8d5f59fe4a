#include "jvmti-map/hotspot/safe_memory.h"
#include "jvmti-map/liveness/z_cycles.h"
#include "jvmti-map/liveness/z_granule_set.h"
#include "tests/unit/helper/fixture.h"
#include "vmstructs/z_walker.h"

namespace helper {
namespace {

struct ZCyclesTest : HelperTest {
    /// A pause that takes these generations to their next phases. Returns whether it is reported at once.
    bool pause(std::initializer_list<int> generations, bool is_major) {
        ZCycles::Pause seen{phases, phases, is_major};
        for (const int generation : generations) seen.after[generation] = phases[generation].next();
        phases = seen.after;
        time_ns += 1'000'000;
        return cycles.add(seen, {.kind = HS_GC_PAUSE, .start_ns = time_ns, .pause_ns = 10'000});
    }

    hs_gc take(int generation) {
        const ZCycles::Outcome* outcome = cycles.next(generation);
        const hs_gc gc = outcome != nullptr ? outcome->gc : hs_gc{};
        cycles.drop_next(generation);
        return gc;
    }

    static constexpr int kYoung = vmstructs::kZYoung, kOld = vmstructs::kZOld;
    vmstructs::ZPhases phases{{{vmstructs::ZPhase::kRelocate, 7}, {vmstructs::ZPhase::kRelocate, 2}}};
    uint64_t time_ns = 0;
    ZCycles cycles;
};

TEST_F(ZCyclesTest, AMajorCycleCountsOnceAndConfirmsOnlyWhatWasOldBeforeIt) {
    for (int i = 0; i < 3; i++) EXPECT_TRUE(pause({kYoung}, true));
    EXPECT_FALSE(pause({kYoung, kOld}, true));
    for (int i = 0; i < 2; i++) EXPECT_TRUE(pause({kYoung}, true));
    for (int i = 0; i < 3; i++) EXPECT_TRUE(pause({kYoung}, false));
    EXPECT_FALSE(pause({kOld}, true));
    EXPECT_EQ(cycles.next(kOld), nullptr);
    EXPECT_TRUE(pause({kOld}, true));

    const hs_gc first = take(kYoung), second = take(kYoung), minor = take(kYoung), old = take(kOld);
    EXPECT_THAT((std::array{first.kind, second.kind, minor.kind, old.kind}),
                testing::ElementsAre(HS_GC_CYCLE, HS_GC_PAUSE, HS_GC_CYCLE, HS_GC_REMARK));
    EXPECT_LT(first.start_ns, old.old_horizon_ns);
    EXPECT_LT(old.old_horizon_ns, second.start_ns);
    EXPECT_EQ(minor.young_horizon_ns, minor.start_ns);
    EXPECT_EQ(minor.old_horizon_ns + old.young_horizon_ns, 0U);
}

TEST_F(ZCyclesTest, ACycleThatBeganUnobservedProvesNothing) {
    phases = {phases[kYoung].next(), phases[kOld].next()};
    for (const int generation : {kYoung, kYoung, kOld, kOld}) EXPECT_TRUE(pause({generation}, true));
    EXPECT_EQ(cycles.next(kYoung), nullptr);
    EXPECT_EQ(cycles.next(kOld), nullptr);
}

TEST(ZGranuleSet, ALateAdditionReachesNoLaterCycle) {
    const auto set = std::make_unique<ZGranuleSet>();
    const auto of_cycle = [&](uint32_t cycle) {
        std::vector<uint32_t> granules;
        set->for_each(cycle, [&](uint32_t granule) { granules.push_back(granule); });
        return granules;
    };
    const auto add = [&](uint64_t granule, uint32_t cycle) { set->add(granule << vmstructs::kZGranuleShift, cycle); };
    for (const uint64_t granule : {vmstructs::kZMaxGranules - 1, uint64_t{31}, uint64_t{0}, uint64_t{31}})
        add(granule, 7);
    EXPECT_THAT(of_cycle(7), testing::ElementsAre(0, 31, vmstructs::kZMaxGranules - 1));
    add(1, 8);
    add(2, 7);
    add(64, 7);
    EXPECT_THAT(of_cycle(8), testing::ElementsAre(1));
}

/// One old page, marked in cycle 5, with a live object and a dead one. The heap has terabytes before it.
struct ZWalkerTest : HelperTest {
    using Followed = vmstructs::ZFollowed;
    using Stage = vmstructs::ZPhase::Stage;
    static constexpr uint64_t kPageBytes = 1 << vmstructs::kZGranuleShift, kGranule = 5'000'000;
    static constexpr uint64_t kStart = kGranule * kPageBytes, kAlive = kStart, kDead = kStart + 64;

    ZWalkerTest() {
        mark(5, address(bitmap.data()));
        bitmap[0] = 3;
    }

    static uint64_t address(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

    void mark(uint32_t cycle, uint64_t bits_address) {
        const vmstructs::ZLiveMap live{
            .cycle = cycle, .live_segments = 1, .bitmap = bits_address, .bits = kPageBytes / 4};
        memcpy(page.rest.data(), &live, sizeof live);
    }

    vmstructs::ZWalker<vmstructs::Reader> walker() {
        const uint64_t before = kGranule * sizeof(uint64_t), forwardings = address(&forwarding_entry) - before;
        const vmstructs::ZTables tables{.maps = {.pages = address(&page_entry) - before,
                                                 .forwardings = {forwardings, forwardings},
                                                 .granules = kGranule + 1},
                                        .forwarding_bytes = sizeof forwarding.head,
                                        .extent_is_size = 1,
                                        .young_marks = address(saved.get())};
        return {tables, phases, {memory, memory, memory}, proved};
    }

    /// The offset afterwards, 0 for dead, or empty.
    std::optional<uint64_t> follow(uint64_t offset, bool is_late = false) {
        std::optional<Followed> object = Followed{offset, space, Followed::kFollowed, 4, is_late};
        if (object->is_due(phases)) object = walker().examine(*object);
        if (object && object->is_behind(phases)) object = walker().move(*object);
        if (!object) return {};
        return object->fate == Followed::kDead ? 0 : object->offset;
    }

    vmstructs::ZPageHead page{.generation = 1, .age = 15, .cycle = 3, .start = kStart, .extent = kPageBytes};
    std::array<uint64_t, 1> bitmap{};
    struct {
        vmstructs::ZForwardingHead head{kStart, kPageBytes, 3, 2};
        std::array<uint64_t, 2> entries{};
    } forwarding;
    uint64_t page_entry = address(&page), forwarding_entry = 0;
    Followed::Space space = Followed::kOld;
    vmstructs::ZPhases phases{{{Stage::kRelocate, 5}, {Stage::kRelocate, 5}}};
    std::unique_ptr<vmstructs::ZYoungMarks> saved = std::make_unique<vmstructs::ZYoungMarks>();
    hotspot::SafeMemory memory;
    std::atomic<bool> proved = true;
};

TEST_F(ZWalkerTest, APageThatStaysIsJudgedByItsLiveMap) {
    EXPECT_EQ(follow(kAlive), kAlive);
    EXPECT_EQ(follow(kDead), 0U);
    mark(4, address(bitmap.data()));  // The bits are those of the cycle before.
    EXPECT_EQ(follow(kAlive), 0U);
    page_entry = 0;
    EXPECT_EQ(follow(kAlive), 0U);
}

TEST_F(ZWalkerTest, AnObjectThatHasYetToMoveIsNotDead) {
    constexpr uint64_t kTarget = 3 * kPageBytes + 8;
    forwarding_entry = address(&forwarding);
    page.cycle = 5;  // as when it is compacted in place
    EXPECT_EQ(follow(kAlive), std::nullopt);
    EXPECT_EQ(follow(kDead), 0U);

    forwarding.entries[1] = kTarget << 1 | 1;  // where the index 0 hashes to
    mark(0, address(bitmap.data()));
    EXPECT_EQ(follow(kAlive), kTarget);
    EXPECT_EQ(follow(kDead), 0U);
}

TEST_F(ZWalkerTest, WhatCannotBeReadGivesNoVerdict) {
    mark(5, 8);
    EXPECT_EQ(follow(kAlive), std::nullopt);
    page_entry = 8;
    EXPECT_EQ(follow(kAlive), std::nullopt);
}

TEST_F(ZWalkerTest, AnObjectThatHasMovedIsLocatedBesideOneThatHasNot) {
    constexpr uint64_t kTarget = 3 * kPageBytes + 8, kWaiting = kStart + 8;
    forwarding_entry = address(&forwarding);
    bitmap[0] = 15;
    forwarding.entries[1] = kTarget << 1 | 1;
    auto locator = walker();
    const uint64_t base = vmstructs::ZMaps{}.base();
    EXPECT_EQ(locator.locate({kWaiting, space, Followed::kFollowed, 4}), base + kWaiting);
    EXPECT_EQ(locator.locate({kAlive, space, Followed::kFollowed, 4}), base + kTarget);
}

/// The same page, young.
struct ZYoungWalkerTest : ZWalkerTest {
    ZYoungWalkerTest() {
        space = Followed::kEden;
        page.generation = page.age = 0;
    }

    void end_marking() {
        saved->granules[0] = {kGranule - 1, vmstructs::ZMark::kDead};
        saved->granules[1] = walker().young_marks(kGranule);
        saved->cycle = 5;
        saved->count = 2;
    }

    /// The page forgets its marks, or another has taken its place.
    void reset_page(uint8_t age, uint64_t bits_address) {
        page.age = age;
        page.generation = age == vmstructs::ZPageHead::kOldAge ? 1 : 0;
        page.cycle = 5;
        mark(0, bits_address);
    }
};

TEST_F(ZYoungWalkerTest, APageThatHasAgedOrBeenPromotedIsJudgedByItsSavedMarks) {
    end_marking();
    for (const auto& [age, bits_address] : {std::pair(1, address(bitmap.data())), std::pair(15, uint64_t{0})}) {
        reset_page(age, bits_address);
        EXPECT_EQ(follow(kAlive), kAlive);
        EXPECT_EQ(follow(kDead), 0U);
    }
    reset_page(1, 0);  // as on a JDK that would free the bitmap
    EXPECT_EQ(follow(kDead), std::nullopt);
}

TEST_F(ZYoungWalkerTest, AnEmptyPageTakesOnlyItsOwnObjectsWithIt) {
    mark(4, address(bitmap.data()));
    end_marking();
    reset_page(0, address(bitmap.data()));  // Before JDK 25 it is reused with its stale bits.
    EXPECT_EQ(follow(kAlive), 0U);
    EXPECT_EQ(follow(kDead, true), kDead);
}

TEST_F(ZYoungWalkerTest, AnObjectThatHasYetToBePromotedInPlaceIsNotDead) {
    end_marking();
    forwarding_entry = address(&forwarding);
    reset_page(15, 0);
    EXPECT_EQ(follow(kAlive), std::nullopt);
    EXPECT_EQ(follow(kDead), 0U);
    forwarding.entries[1] = (kStart + 8) << 1 | 1;
    bitmap[0] = 0;  // freed, and overwritten
    EXPECT_EQ(follow(kAlive), kStart + 8);
    bitmap[0] = UINT64_MAX;
    phases[vmstructs::kZYoung] = phases[vmstructs::kZYoung].next();
    EXPECT_EQ(follow(kDead), 0U);
}

}  // namespace
}  // namespace helper
