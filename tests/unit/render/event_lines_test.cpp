#include "render/json/event_lines.h"

#include <gmock/gmock.h>

#include "analysis/profile.h"

namespace heapsnoop::render {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class EventLinesTest : public testing::Test, public TextQueue {
protected:
    size_t room_bytes() const override { return room; }
    void add(std::string_view text) override { lines.emplace_back(text); }

    void feed(const std::vector<events::Event>& events) {
        lines.clear();
        for (const events::Event& event : events) sink.accept(event);
    }

    static events::Sample born(events::ObjectId id, uint64_t time_ns = 0) {
        return {.id = id, .time_ns = time_ns, .live_weight_bytes = 1, .space = events::Space::kEden};
    }

    size_t room = 10'000;
    std::vector<std::string> lines;
    EventLines sink{*this, 5'000, {}};
};

TEST_F(EventLinesTest, AgeCountsOnlyTheCollectionsThatAnObjectSurvived) {
    using enum events::CollectionKind;
    feed({born(1, 15), events::Collection{kYoung, 0, 10}, events::Collection{kYoung, 0, 20},
          events::Collection{kRemark, 0, 30}});
    feed({events::Free{1}, events::Collection{kYoung, 0, 40}});
    EXPECT_THAT(lines, ElementsAre(HasSubstr(R"("collection":3,"time_ns":40,"age_ns":25,"age_collections":1})"),
                                   HasSubstr(R"("number":3)")));
}

TEST_F(EventLinesTest, CollectionsHaveTheNumbersThatReportsGiveThem) {
    using enum events::CollectionKind;
    analysis::Profile profile;
    events::ObjectId id = 0;
    for (const events::CollectionKind kind : {kPause, kYoung, kRemark, kPause, kYoung, kCycle, kFull}) {
        const events::Collection collection{.kind = kind, .young_horizon_ns = ++id};
        profile.accept(collection);
        const uint64_t number = profile.history().young_basis->number;
        feed({born(id), events::Free{id}, collection});
        EXPECT_THAT(lines, ElementsAre(HasSubstr("alloc"), HasSubstr(R"("collection":)" + std::to_string(number) + ","),
                                       HasSubstr(R"("number":)" + std::to_string(number) + ",")));
    }
}

TEST_F(EventLinesTest, ADeathWithoutItsCollectionNamesNone) {
    feed({born(1), born(2)});
    feed({events::Free{1, true}, events::Free{2}, events::End{}});
    EXPECT_THAT(lines, ElementsAre(HasSubstr(R"("id":1,"space":"eden","collection":null)"),
                                   HasSubstr(R"("id":2,"space":"eden","collection":null)"), HasSubstr("end")));
}

TEST_F(EventLinesTest, AnObjectThatIsNoLongerWatchedSaysSoAndNeverDies) {
    feed({born(1)});
    feed({events::Move{1, events::Space::kOld}, events::Reweigh{1, 0}, events::Free{1}, events::Collection{}});
    EXPECT_THAT(lines, ElementsAre(HasSubstr(R"("reweigh","id":1,"live_weight_bytes":0)"), HasSubstr(R"("number":1)")));
}

TEST_F(EventLinesTest, AGapIsCountedAndObjectsAreFollowedThroughIt) {
    room = 10;
    feed({born(1), born(2), events::Move{1, events::Space::kSurvivor}, events::Free{2}, events::Collection{}});
    EXPECT_TRUE(lines.empty());
    room = 4'999;
    feed({born(3)});
    EXPECT_TRUE(lines.empty());
    room = 5'000;
    feed({events::Move{1, events::Space::kOld}, events::Collection{}});
    EXPECT_THAT(lines,
                ElementsAre(HasSubstr(R"("lines":6,"alloc":3,"move":1,"free":1,"collection":1})"),
                            HasSubstr(R"("from":"survivor","to":"old","collection":2)"), HasSubstr(R"("number":2)")));
}

}  // namespace
}  // namespace heapsnoop::render
