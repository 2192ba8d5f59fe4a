#include <gtest/gtest.h>

#include "stream.h"

namespace heapsnoop::analysis {
namespace {

using namespace events;

/// The samples that are unexamined, unchecked and confirmed.
using States = std::array<uint64_t, 3>;

States states(const Stream& stream) {
    const Report report = stream.report();
    EXPECT_EQ(report.total.samples, report.unchecked.samples + report.confirmed.samples);
    return {report.unexamined.samples, report.unchecked.samples, report.confirmed.samples};
}

std::string site_of(const std::vector<std::string>& methods, std::vector<std::string> app_packages = {}) {
    Stream stream({By::kSite, std::move(app_packages)});
    stream.samples(1, stream.stack(methods));
    const Report report = stream.report(View::kAlloc);
    return report.names.texts[report.names.frames[report.rows.at(0).key.place].method];
}

TEST(Liveness, FollowsAnObjectFromEdenToItsDeath) {
    Stream stream;
    const ObjectId id = stream.sample();
    EXPECT_EQ(states(stream), (States{1, 0, 0}));
    stream.add(Move{id, Space::kSurvivor});
    stream.young_gc();
    EXPECT_EQ(states(stream), (States{0, 0, 1}));
    stream.add(Move{id, Space::kOld});
    stream.young_gc();
    EXPECT_EQ(states(stream), (States{0, 1, 0}));
    stream.full_gc();
    stream.young_gc();
    EXPECT_EQ(states(stream), (States{0, 0, 1}));
    stream.add(Free{id});
    stream.full_gc();
    EXPECT_EQ(states(stream), (States{0, 0, 0}));
    EXPECT_EQ(stream.report(View::kGarbage).total.bytes.estimate, kMiB);
}

TEST(Liveness, MarkingDoesNotConfirmWhatWasPromotedAfterItBegan) {
    Stream stream;
    const ObjectId early = stream.sample();
    const ObjectId late = stream.sample();
    stream.add(Move{early, Space::kOld});
    stream.young_gc();
    const uint64_t marking_began_ns = stream.now_ns;
    stream.add(Move{late, Space::kOld});
    stream.young_gc();
    stream.add(Collection{.kind = CollectionKind::kRemark, .old_horizon_ns = marking_began_ns});
    EXPECT_EQ(states(stream), (States{0, 1, 1}));
    EXPECT_EQ(stream.profile.history().young_basis->number, 2);
    EXPECT_EQ(stream.profile.history().old_basis->kind, CollectionKind::kRemark);
    EXPECT_EQ(stream.profile.history().collections, 2);
}

TEST(Liveness, AFullCollectionConfirmsWhatItPromotes) {
    Stream stream;
    stream.add(Move{stream.sample(), Space::kOld});
    stream.full_gc();
    EXPECT_EQ(states(stream), (States{0, 0, 1}));
}

TEST(Liveness, AMoveWithoutItsCollectionConfirmsNothing) {
    Stream stream;
    const ObjectId id = stream.sample();
    stream.full_gc();
    stream.add(Move{id, Space::kOld});
    EXPECT_EQ(states(stream), (States{0, 1, 0}));
}

TEST(Liveness, OtherSpacesNeedTheOldHorizon) {
    Stream stream;
    stream.sample({.space = Space::kHumongous});
    stream.sample({.space = Space::kUnknown});
    stream.young_gc();
    EXPECT_EQ(states(stream), (States{0, 2, 0}));
    stream.full_gc();
    EXPECT_EQ(states(stream), (States{0, 0, 2}));
}

TEST(Liveness, AHorizonOfZeroProvesNothing) {
    Stream stream;
    stream.add(Sample{.id = 1, .time_ns = 0, .size_bytes = 16, .weight_bytes = 16, .live_weight_bytes = 16});
    stream.add(Collection{.kind = CollectionKind::kPause});
    EXPECT_EQ(states(stream), (States{1, 0, 0}));
}

TEST(Profile, ReweighsLiveAndFreedObjectsButNotAllocations) {
    Stream stream;
    const ObjectId kept = stream.sample();
    const ObjectId freed = stream.sample();
    const ObjectId evicted = stream.sample();
    stream.sample({.weight_bytes = kMiB, .live_weight_bytes = 0});
    stream.add(Reweigh{kept, 2 * kMiB});
    stream.add(Reweigh{freed, 3 * kMiB});
    stream.add(Reweigh{evicted, 0});
    for (const ObjectId id : {freed, freed, evicted}) stream.add(Free{id});
    stream.full_gc();
    EXPECT_EQ(stream.report(View::kLive).total.bytes.estimate, 2 * kMiB);
    EXPECT_EQ(stream.report(View::kGarbage).total.bytes.estimate, 3 * kMiB);
    EXPECT_EQ(stream.report(View::kAlloc).total.bytes.estimate, 4 * kMiB);
    EXPECT_EQ(stream.profile.history().evicted_samples, 1);
}

TEST(Profile, IgnoresUnknownObjects) {
    Stream stream;
    stream.add(Move{7, Space::kOld});
    stream.add(Reweigh{7, kMiB});
    stream.add(Free{8});
    stream.full_gc();
    EXPECT_EQ(states(stream), (States{0, 0, 0}));
    EXPECT_TRUE(stream.report(View::kGarbage).rows.empty());
}

TEST(Profile, GroupsAndSortsRows) {
    for (const auto& [by, row_count] : {std::pair{By::kSite, 2U}, {By::kStack, 3}, {By::kClass, 2}, {By::kThread, 1}}) {
        Stream stream({by});
        const StackId caller = stream.stack({"app.Main.run"});
        stream.add(Stack{caller, stream.profile.names().stacks[stream.stack({"java.util.Arrays.copyOf"})].frame});
        const StackId callee = stream.profile.names().stacks.size() - 1;
        stream.samples(2, caller);
        stream.samples(1, callee);
        stream.sample({.size_bytes = 16, .type = stream.text("java.lang.Integer"), .stack = caller});
        EXPECT_EQ(stream.report(View::kAlloc).rows.size(), row_count);
        if (by != By::kClass) continue;
        EXPECT_EQ(stream.report(View::kAlloc, Measure::kBytes).rows[0].estimate.bytes.estimate, 3 * kMiB);
        EXPECT_EQ(stream.report(View::kAlloc, Measure::kObjects).rows[0].estimate.objects.estimate, kMiB / 16);
    }
}

TEST(Site, IsTheInnermostFrameOfTheBestKind) {
    EXPECT_EQ(site_of({"app.A.outer", "app.A.inner", "java.util.ArrayList.add", "jdk.X.y"}), "inner");
    EXPECT_EQ(site_of({"app.A.outer", "app.A$$Lambda/0x01.get", "java.lang.String.concat"}), "outer");
    EXPECT_EQ(site_of({"app.A$$Lambda.run", "java.lang.Thread.run", "sun.nio.X.copy"}), "copy");
    EXPECT_EQ(site_of({"[truncated]", "app.A$$Lambda.get", "[unknown]"}), "get");
    EXPECT_EQ(site_of({"app.A.outer", "javassist.B.make"}), "make");
    EXPECT_EQ(site_of({"[truncated]"}), "[truncated]");
    EXPECT_EQ(site_of({}), "");
}

TEST(Site, IsTheCallerOfAWellKnownLibrary) {
    const std::string server = "org.apache.catalina.Valve.invoke";
    const std::string library = "com.fasterxml.jackson.Mapper.write";
    EXPECT_EQ(site_of({server, "app.A.mine", library, "java.util.Arrays.copyOf"}), "mine");
    EXPECT_EQ(site_of({server, "app.A.mine", "app.B$$SpringCGLIB$$0.proxy", library}), "mine");
    EXPECT_EQ(site_of({server, library, "java.util.Arrays.copyOf"}), "write");
    EXPECT_EQ(site_of({server, "app.A.mine", library}, {"com.fasterxml"}), "write");
}

TEST(Site, IsNotAMethodThatOnlyHandsOverToALibrary) {
    EXPECT_EQ(site_of({"app.A.main", "org.springframework.Boot.run"}), "run");
    EXPECT_EQ(site_of({"app.A.doFilter", "org.apache.Chain.doFilter", "org.apache.Request.parse"}), "parse");
    EXPECT_EQ(site_of({"other.Server.serve", "app.A.doFilter", "java.util.HashMap.put"}), "doFilter");
    EXPECT_EQ(site_of({"app.A.main", "org.springframework.Boot.run"}, {"app"}), "main");
}

TEST(Site, PrefersTheAppsPackage) {
    const std::vector<std::string> stack = {"com.shop.A.mine", "com.shopify.B.theirs", "java.util.C.jdk"};
    EXPECT_EQ(site_of(stack, {"com.shop"}), "mine");
    EXPECT_EQ(site_of(stack, {"org.other", "com.shop."}), "mine");
    EXPECT_EQ(site_of(stack, {"com.shop.A"}), "mine");
    EXPECT_EQ(site_of(stack, {"org.other"}), "theirs");
}

TEST(Report, LossRaisesOnlyTheUpperBounds) {
    Stream stream;
    stream.samples(100);
    stream.full_gc();
    const Interval before = stream.report().rows[0].estimate.bytes;
    stream.add(Quality{.lost_samples = 30, .lost_bytes = 30 * kMiB, .lost_live_bytes = 20 * kMiB});
    const Interval live = stream.report().rows[0].estimate.bytes;
    EXPECT_EQ(live.estimate, before.estimate);
    EXPECT_EQ(live.low, before.low);
    EXPECT_GE(live.high, before.high + 50 * kMiB);
    EXPECT_GE(stream.report(View::kAlloc).total.bytes.high, before.high + 30 * kMiB);
}

TEST(Report, ComparesTheJvmsCountWithTheSamplesUpToIt) {
    Stream stream;
    stream.samples(2);
    stream.add(Gauges{.time_ns = stream.now_ns + kSecond, .allocated_bytes = 3 * kMiB});
    stream.samples(5);
    stream.add(Gauges{.time_ns = stream.now_ns});
    EXPECT_EQ(stream.profile.history().last_gauges.allocated_bytes, 3 * kMiB);
    EXPECT_EQ(stream.profile.history().counted.samples(), 3);
}

TEST(Report, BoundsTheHeapThatPredatesTheRecording) {
    Stream stream;
    stream.add(Gauges{.heap_used_bytes = 500 * kMiB});
    stream.samples(100);
    stream.add(Gauges{.heap_used_bytes = 700 * kMiB});
    EXPECT_EQ(stream.report().predating_bytes(), 500 * kMiB);
    stream.full_gc();
    stream.add(Gauges{.heap_used_bytes = 300 * kMiB});
    EXPECT_EQ(stream.report().predating_bytes(), 200 * kMiB);
}

TEST(Profile, TheRowOfAThreadsFirstSamplesMayOwnWhatPassedBeforeThem) {
    Stream stream({}, {.interval_bytes = 1024});
    for (const auto& [method, count] : {std::pair{"A.first", 30}, {"A.bulk", 5000}, {"A.late", 30}}) {
        const events::StackId stack = stream.stack({method});
        for (int index = 0; index < count; ++index) {
            stream.sample({.size_bytes = 100'000, .weight_bytes = 100'000, .stack = stack});
        }
    }
    stream.add(events::Gauges{.time_ns = stream.now_ns, .allocated_bytes = 5070 * 100'000});

    const Report report = stream.report(View::kAlloc);
    ASSERT_EQ(report.rows.size(), 3);
    EXPECT_EQ(report.rows[1].estimate.objects.high, 40);
    EXPECT_EQ(report.rows[2].estimate.objects.high, 31);
    EXPECT_EQ(report.total.objects.high, 5070);
}

}  // namespace
}  // namespace heapsnoop::analysis
