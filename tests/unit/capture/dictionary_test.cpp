#include "capture/stacks/dictionary.h"

#include <gtest/gtest.h>

#include <random>

namespace heapsnoop::capture {
namespace {

using events::FrameId;

class FullTree : public testing::Test, public events::Sink {
protected:
    void accept(const events::Event& event) override {
        if (const auto* stack = std::get_if<events::Stack>(&event)) stacks.push_back(*stack);
    }

    FrameId frame(uint32_t line) { return dictionary.frame("app.A", "run", "A.java", line); }

    std::vector<FrameId> random_path(FrameId site) {
        std::vector<FrameId> frames(1000, site);
        for (size_t index = 1; index < frames.size(); index++) frames[index] = choices[random() % 2];
        return frames;
    }

    size_t kept_frames(const std::vector<FrameId>& frames) {
        size_t count = 0;
        for (events::StackId id = dictionary.stack(frames); id != 0; id = stacks[id].caller) count++;
        return count;
    }

    std::vector<events::Stack> stacks{events::Stack{}};
    Dictionary dictionary{*this};
    std::array<FrameId, 2> choices{frame(1), frame(2)};
    std::mt19937 random{1};
};

TEST_F(FullTree, CutsOnlyTheNewStacksOfTheSitesThatFilledIt) {
    const std::vector<FrameId> first = random_path(frame(3));
    ASSERT_EQ(kept_frames(first), 1000U);
    while (stacks.size() < 2 << 20) dictionary.stack(random_path(frame(3)));

    EXPECT_EQ(kept_frames(random_path(frame(3))), 17U);
    EXPECT_EQ(kept_frames(first), 1000U);
    std::vector<FrameId> sibling = first;
    sibling[5] = frame(4);
    EXPECT_EQ(kept_frames(sibling), 1000U);
    EXPECT_EQ(kept_frames(random_path(frame(5))), 1000U);
}

TEST_F(FullTree, StaysBoundedWhenEveryStackHasANewSite) {
    for (uint32_t line = 10; line < 6000; line++) dictionary.stack(random_path(frame(line)));
    EXPECT_EQ(kept_frames(random_path(frame(3))), 17U);
    EXPECT_LT(stacks.size(), (3U << 20) + 100'000);
}

}  // namespace
}  // namespace heapsnoop::capture
