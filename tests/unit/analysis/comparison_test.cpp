#include "analysis/compare/comparison.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "analysis/compare/frame_changes.h"
#include "analysis/compare/stable_names.h"
#include "tests/unit/analysis/stream.h"

namespace heapsnoop::analysis {
namespace {

TEST(Comparison, MatchesASiteWhoseLineMoved) {
    Stream before, after;
    before.samples(400, before.stack({"app.A.same"}, 10));
    after.samples(100, after.stack({"app.A.added"}));
    after.samples(400, after.stack({"app.A.same"}, 17));
    before.samples(60, before.stack({"app.A.gone"}));

    const std::vector<Changes> all = find_changes(before.profile, after.profile, Per::kRun);
    ASSERT_EQ(all.size(), 1) << "no collection has told what is live";
    EXPECT_EQ(all[0].compared_sites, 3);
    ASSERT_EQ(all[0].sites.size(), 2);
    EXPECT_EQ(all[0].sites[0].estimate, 100 * kMiB);
    EXPECT_EQ(all[0].sites[1].estimate, -60 * int64_t{kMiB});
    EXPECT_EQ(all[0].sites[1].names, &before.profile.names());
}

TEST(Comparison, ALongerRunAtTheSameRateChangesOnlyTheTotal) {
    Stream before, after;
    before.samples(200, before.stack({"app.A.work"}));
    after.samples(600, after.stack({"app.A.work"}));

    EXPECT_EQ(natural_unit(before.profile, after.profile), Per::kSecond);
    EXPECT_TRUE(find_changes(before.profile, after.profile, Per::kSecond)[0].sites.empty());
    EXPECT_EQ(find_changes(before.profile, after.profile, Per::kRun)[0].sites.size(), 1);
    for (Stream* run : {&before, &after}) run->add(events::End{run->now_ns, events::Ending::kExited});
    EXPECT_EQ(natural_unit(before.profile, after.profile), Per::kRun);
}

TEST(Comparison, NoiseAtManySitesSeldomRaisesAnAlarm) {
    std::mt19937 random(1);
    int alarms = 0;
    for (int trial = 0; trial < 40; ++trial) {
        Stream runs[2];
        for (Stream& run : runs) {
            for (int site = 1; site <= 100; ++site) {
                run.samples(std::poisson_distribution(site)(random), run.stack({"app.A.m" + std::to_string(site)}));
            }
        }
        alarms += find_changes(runs[0].profile, runs[1].profile, Per::kRun)[0].sites.empty() ? 0 : 1;
    }
    // One in 20 makes 2, and this is 3 sigmas more. Plain 95% intervals would raise an alarm in most trials.
    EXPECT_LE(alarms, 6);
}

TEST(Comparison, AFrameHasTheVerdictOfAllStacksThroughIt) {
    Stream before({By::kStack}), after({By::kStack});
    // The rows 0 to 2, and 3 to 5. Between the callers of `put` 200 MiB move, and `get` stays as it is.
    for (const auto& [run, moved] : {std::pair(&before, 0), std::pair(&after, 200)}) {
        run->samples(300 - moved, run->stack({"app.A.run", "app.A.old", "app.A.put"}));
        run->samples(100 + moved, run->stack({"app.A.run", "app.A.fresh", "app.A.put"}));
        run->samples(100, run->stack({"app.A.run", "app.A.get"}));
    }
    const JoinedStacks stacks(before.profile, after.profile, false);
    for (const GraphStart start : {GraphStart::kRoot, GraphStart::kSite, GraphStart::kInnermost, GraphStart::kClass}) {
        std::set<std::tuple<uint32_t, uint32_t, int64_t>> frames;
        for (const FrameChange& frame : stacks.changed_frames({.compared_sites = 2}, start))
            frames.emplace(frame.first_row, frame.rows, frame.estimate / int64_t{kMiB});
        EXPECT_EQ(frames, (decltype(frames){{0, 2, -200}, {1, 2, 200}}));
    }
}

TEST(Comparison, ListsOnlyTheFlagsThatDiffer) {
    const Stream first({}, {.flags = {"A=1", "B=1", "C=1"}}), second({}, {.flags = {"A=1", "B=2"}});
    const Profile* runs[] = {&first.profile, &second.profile};
    const std::vector<DifferingFlag> flags = differing_flags(runs);
    ASSERT_EQ(flags.size(), 2);
    EXPECT_EQ(flags[0].name, "B");
    EXPECT_EQ(flags[0].values[1], "2");
    EXPECT_EQ(flags[1].values[1], std::nullopt);
}

TEST(Comparison, LeavesOutFlagsThatOnlyErgonomicsSet) {
    const Stream first({}, {.flags = {"A=1", "B=1"}, .ergonomic_flags = {"A", "B"}});
    const Stream second({}, {.flags = {"A=2", "B=2"}, .ergonomic_flags = {"A"}});
    const Profile* runs[] = {&first.profile, &second.profile};
    const std::vector<DifferingFlag> flags = differing_flags(runs);
    ASSERT_EQ(flags.size(), 1);
    EXPECT_EQ(flags[0].name, "B");
    EXPECT_EQ(flags[0].values[0], "1");
    EXPECT_EQ(flags[0].is_ergonomic, (std::vector{true, false}));
}

TEST(StableNames, GeneratedClassesLoseWhatVaries) {
    EXPECT_EQ(stable_name("jdk.proxy2.$Proxy71[]"), "jdk.proxy.$Proxy[]");
    EXPECT_EQ(stable_name("jdk.internal.reflect.GeneratedMethodAccessor12"),
              "jdk.internal.reflect.GeneratedMethodAccessor");
    EXPECT_EQ(stable_name("a.B$$EnhancerBySpringCGLIB$$1f0c$$FastClassBySpringCGLIB$$e7"),
              "a.B$$EnhancerBySpringCGLIB$$$$FastClassBySpringCGLIB$$");
    EXPECT_EQ(stable_name("a.B$HibernateProxy$Xy9zAb"), "a.B$HibernateProxy$");
    for (const char* name : {"", "a.B$1", "a.Base64", "a.$Proxy2Helper", "a.B$$SpringCGLIB$$FastClass"}) {
        EXPECT_EQ(stable_name(name), name);
    }
}

}  // namespace
}  // namespace heapsnoop::analysis
