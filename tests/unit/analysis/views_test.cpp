#include <gmock/gmock.h>

#include "analysis/stats/rates.h"
#include "analysis/views/collection_log.h"
#include "analysis/views/lifetimes.h"
#include "analysis/views/peak.h"
#include "analysis/views/timeline.h"
#include "stream.h"
#include "util/error.h"

namespace heapsnoop::analysis {
namespace {

using namespace events;

Stream narrowed(Selection selection) { return Stream({}, {.interval_bytes = kMiB}, std::move(selection)); }

/// The samples that pass, of 1 byte[] by Cache.put on main, 2 Entity by Cache.put on http-1, and 4 byte[] by Parser.
uint64_t passing(const std::vector<std::string>& include, const std::vector<std::string>& exclude = {}) {
    Selection selection;
    for (const std::string& text : include) selection.include.push_back(Pattern::parse(text));
    for (const std::string& text : exclude) selection.exclude.push_back(Pattern::parse(text));
    Stream stream = narrowed(selection);
    stream.add(Thread{1, stream.text("main")});
    stream.add(Thread{2, stream.text("http-1")});
    const StackId cache = stream.stack({"web.Server.run", "app.Cache$Shard.put", "java.util.Arrays.copyOf"});
    const StackId parser = stream.stack({"web.Server.run", "application.Parser.parse"}, 7);
    const TextId entity = stream.text("model.Entity");
    stream.sample({.stack = cache, .thread = 1});
    for (int count = 0; count < 2; ++count) stream.sample({.type = entity, .stack = cache, .thread = 2});
    for (int count = 0; count < 4; ++count) stream.sample({.stack = parser, .thread = 2});
    return stream.report(View::kAlloc).total.samples;
}

TEST(Patterns, MatchWholeNamesOrTheirLeadingParts) {
    EXPECT_EQ(passing({"app"}), 3);
    EXPECT_EQ(passing({"app*"}), 7);
    EXPECT_EQ(passing({"app.Cache"}), 3);
    EXPECT_EQ(passing({"Cache"}), 0);
    EXPECT_EQ(passing({"*.parse:7"}), 4);
    EXPECT_EQ(passing({"*.parse:8"}), 0);
    EXPECT_EQ(passing({"byte[]"}), 5);
    EXPECT_EQ(passing({"http-*"}), 6);
}

TEST(Patterns, KeepToTheirKind) {
    EXPECT_EQ(passing({"frame:web"}), 7);
    EXPECT_EQ(passing({"site:web"}), 0);
    EXPECT_EQ(passing({"site:app"}), 3);
    EXPECT_EQ(passing({"class:app"}), 0);
    EXPECT_EQ(passing({"class:main"}), 0);
    EXPECT_EQ(passing({"thread:model"}), 0);
}

TEST(Patterns, CombineByKind) {
    EXPECT_EQ(passing({"class:model", "class:byte[]"}), 7);
    EXPECT_EQ(passing({"class:byte[]", "thread:http-*"}), 4);
    EXPECT_EQ(passing({"frame:web"}, {"main", "site:application"}), 2);
    EXPECT_THROW(passing({"class:"}), UsageError);
    EXPECT_THROW(passing(std::vector<std::string>(65, "app")), UsageError);
}

TEST(Range, CountsBirthsInItAsTheyStoodAtItsEnd) {
    Stream stream = narrowed({.from_ns = 2 * kSecond, .to_ns = 4 * kSecond});
    stream.sample();
    const ObjectId dies_later = stream.sample();
    stream.add(Free{stream.sample()});
    stream.young_gc();
    stream.sample();
    stream.add(Free{dies_later});
    stream.full_gc();
    EXPECT_EQ(stream.report(View::kAlloc).total.samples, 2);
    EXPECT_EQ(stream.report(View::kLive).total.samples, 1);
    EXPECT_EQ(stream.report(View::kGarbage).total.samples, 1);
    EXPECT_EQ(stream.profile.kept<CollectionLog>().entries().size(), 1);
}

TEST(Lifetimes, AgesCountCollectionsAndNotPauses) {
    Stream stream;
    const ObjectId id = stream.sample();
    stream.add(Move{id, Space::kSurvivor});
    stream.young_gc();
    stream.add(Collection{.kind = CollectionKind::kRemark, .start_ns = stream.now_ns + 1});
    stream.add(Collection{.kind = CollectionKind::kPause, .start_ns = stream.now_ns + 2});
    stream.add(Move{id, Space::kOld});
    stream.young_gc();
    stream.add(Free{id});
    stream.full_gc();

    const LifetimeSummary summary = LifetimeTable(stream.profile).total();
    EXPECT_EQ(summary.parts.age_at_promotion[1], kMiB);
    EXPECT_EQ(summary.parts.age_at_death[2], kMiB);
    EXPECT_EQ(kLifetimeBoundsNs[*quantile_bucket(summary.parts.lifetime, 0.5)], 5 * kSecond);
    EXPECT_EQ(summary.promoted->estimate, 1);
    const Flow& flow = stream.profile.kept<Lifetimes>().flow();
    EXPECT_EQ(flow.moved[static_cast<size_t>(Space::kSurvivor)][static_cast<size_t>(Space::kOld)], kMiB);
    EXPECT_EQ(flow.freed[static_cast<size_t>(Space::kOld)], kMiB);
}

TEST(Lifetimes, ACollectionThatIsAnnouncedLateDoesNotAgeNewerObjects) {
    Stream stream;
    const ObjectId id = stream.sample();
    stream.add(Collection{.start_ns = stream.now_ns - 1, .young_horizon_ns = stream.now_ns - 1});
    stream.add(Free{id});
    stream.young_gc();
    EXPECT_EQ(LifetimeTable(stream.profile).total().parts.age_at_death[0], kMiB);
}

TEST(Lifetimes, SharesLeaveOutTheUnexaminedAndForcedPromotions) {
    Stream stream;
    stream.add(Free{stream.sample({.space = Space::kEden, .in_tlab = true})});
    stream.add(Move{stream.sample(), Space::kOld});
    stream.add(Collection{CollectionKind::kFull, 0, stream.now_ns, 0, stream.now_ns, stream.now_ns, true});
    stream.samples(2);
    const LifetimeSummary summary = LifetimeTable(stream.profile).total();
    EXPECT_EQ(summary.in_tlab->estimate, 0.25);
    EXPECT_EQ(summary.died_young->estimate, 0.5);
    EXPECT_EQ(summary.promoted->estimate, 0);
}

TEST(Lifetimes, UnknownSpacesGiveNoShares) {
    Stream stream;
    stream.add(Free{stream.sample({})});
    stream.full_gc();
    EXPECT_FALSE(LifetimeTable(stream.profile).total().died_young);
}

TEST(CollectionLog, ChargesEachCollectionWithItsOwnObjects) {
    Stream stream;
    const StackId small = stream.stack({"app.A.small"});
    const StackId large = stream.stack({"app.A.large"});
    for (const StackId stack : {small, large, large}) stream.add(Free{stream.sample({.stack = stack})});
    stream.add(Free{stream.sample(), true});
    const ObjectId kept = stream.sample();
    stream.young_gc();
    stream.add(Move{kept, Space::kOld});
    stream.young_gc();

    const auto& entries = stream.profile.kept<CollectionLog>().entries();
    EXPECT_EQ(entries[0].freed.total.samples, 3);
    EXPECT_EQ(entries[0].freed.largest[0].estimate.samples, 2);
    EXPECT_EQ(entries[0].promoted.total.samples, 0);
    EXPECT_EQ(entries[1].freed.total.samples, 0);
    EXPECT_EQ(entries[1].promoted.total.bytes.estimate, kMiB);
    EXPECT_EQ(stream.report(View::kGc).rows.front().part.samples, 1);
}

TEST(Peak, KeepsWhatDiedSinceAndIgnoresWhatWasBornAfter) {
    Stream stream;
    stream.samples(3);
    stream.add(Move{1, Space::kOld});
    stream.add(Move{2, Space::kOld});
    stream.young_gc();
    stream.add(Free{1});
    stream.add(Free{3});
    const uint64_t start_ns = stream.now_ns + 1;
    stream.samples(10);
    stream.add(Collection{CollectionKind::kFull, 0, start_ns, 0, start_ns, start_ns});

    const Report report = stream.report(View::kPeak);
    EXPECT_EQ(stream.profile.kept<Peak>().collection()->number, 1);
    EXPECT_EQ(report.total.samples, 3);
    EXPECT_EQ(report.unchecked.samples, 1);
}

std::vector<Timeline::Amounts> series_of(const Timeline& timeline, uint32_t row) {
    std::vector<Timeline::Amounts> copy;
    timeline.for_each_series({&row, 1},
                             [&](uint32_t, Timeline::Series series) { copy.assign(series.begin(), series.end()); });
    return copy;
}

TEST(Timeline, KeepsItsSumsAsSlotsDouble) {
    Stream stream;
    stream.samples(500);
    stream.add(Free{1});
    stream.young_gc();
    const Timeline& timeline = stream.profile.kept<Timeline>();
    double allocated = 0;
    for (const Timeline::Slot& slot : timeline.slots()) allocated += slot.allocated_bytes;
    EXPECT_EQ(allocated, 500 * kMiB);
    EXPECT_GT(timeline.slots().size(), Timeline::kSlots / 2);
    EXPECT_EQ(series_of(timeline, 0).at(stream.now_ns / timeline.slot_ns()).freed_bytes, kMiB);
}

TEST(Timeline, ARowHoldsWhatItsWatchedObjectsWeighAfterThinning) {
    Stream stream;
    for (int count = 0; count < 300; ++count) stream.sample({.weight_bytes = kMiB});  // not watched
    stream.samples(3);
    stream.add(Reweigh{301, 0});
    stream.add(Reweigh{302, 4 * kMiB});
    stream.add(Reweigh{303, 4 * kMiB});
    stream.add(Free{303});
    stream.young_gc();
    Timeline::Amounts sum;
    for (const Timeline::Amounts& slot : series_of(stream.profile.kept<Timeline>(), 0)) sum += slot;
    EXPECT_EQ(sum.allocated_bytes, 303 * kMiB);
    EXPECT_EQ(sum.freed_bytes, 4 * kMiB);
    EXPECT_EQ(sum.net_bytes, 4 * kMiB);
}

TEST(Selection, AnEndPastTheLastCollectionKeepsLateFrees) {
    Stream stream = narrowed({.to_ns = 100 * kSecond});
    stream.samples(2);
    stream.young_gc();
    stream.add(Free{1, true});
    EXPECT_EQ(stream.report().total.samples, 1);
}

TEST(Rates, FollowTheLastWindow) {
    Stream stream;
    Rates rates(4 * kSecond);
    std::vector<Rates::Row> rows;
    for (int round = 0; round < 10; ++round) {
        const ObjectId id = stream.sample();
        if (round >= 5) stream.add(Free{id});
        stream.young_gc();
        rows = rates.update(stream.profile);
        EXPECT_NEAR(rows[0].allocated_bytes_per_s, kMiB / 2.0, 1);  // the last pause counts as time
        EXPECT_EQ(rows[0].growth_bytes_per_s, round < 5 ? kMiB / 2 : round == 5 ? kMiB / 4 : 0);
    }
    EXPECT_EQ(rows[0].live.samples, 5);
}

}  // namespace
}  // namespace heapsnoop::analysis
