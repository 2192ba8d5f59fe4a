#include "render/top/screen.h"

#include <gmock/gmock.h>

#include "util/terminal/columns.h"
#include "util/text.h"

namespace heapsnoop::render {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class TopScreenTest : public testing::Test {
protected:
    /// Site n is at line n, and holds n MiB.
    TopScreenTest() {
        for (const char* text : {"com.example.漢字\x1b[2J", "put\n", "Cache.java", "byte[]"})
            model.accept(events::Text{text});
        for (uint32_t site = 1; site <= 40; ++site) {
            model.accept(events::Frame{events::FrameKind::kJava, 1, 2, 3, site});
            model.accept(events::Stack{0, site});
            keep(site, site);
        }
        read();
    }

    void keep(uint32_t site, uint64_t mib) {
        now_ns += 1'000'000'000;
        model.accept(events::Sample{now_ns, now_ns, 1024, mib << 20, mib << 20, 4, site});
        model.accept(events::Collection{events::CollectionKind::kFull, 1, now_ns, 1, now_ns, now_ns});
    }

    void read() {
        model.take_reading();
        screen.refresh();
    }

    TopScreen::Request press(std::string_view input) {
        auto request = TopScreen::Request::kNone;
        for (const Key key : parse_keys(input)) request = screen.press(key);
        return request;
    }

    std::string shown() { return join(screen.lines({120, 12}), "\n"); }

    uint64_t now_ns = 0;
    analysis::TopModel model{{}};
    TopScreen screen{model, {}, false, [] { return "名前.hsnp"; }};
};

TEST_F(TopScreenTest, EveryPageFitsEverySizeAndHoldsNoControls) {
    for (const std::string_view input : {"", "\x1b[F", "\r", "?", "/漢\xff", "\x1bs", "\033c"}) {
        press(input);
        for (const size_t rows : {1, 2, 3, 5, 6, 9, 60}) {
            for (size_t columns = 1; columns < 130; columns += 1 + columns / 8) {
                const std::vector<std::string> lines = screen.lines({columns, rows});
                ASSERT_EQ(lines.size(), rows);
                for (const std::string& line : lines) {
                    ASSERT_LE(columns_of(line), columns) << line;
                    ASSERT_EQ(printable(line), line);
                }
            }
        }
    }
}

TEST_F(TopScreenTest, TheSelectionStaysWithItsSiteAndInSight) {
    press("\x1b[F");
    EXPECT_THAT(shown(), ContainsRegex("\n> 1.00 MiB[^\n]*java:1\\)"));
    keep(1, 99);
    read();
    EXPECT_THAT(shown(), ContainsRegex("CLASS\n>  100 MiB[^\n]*java:1\\)"));
    press("\r");
    EXPECT_THAT(shown(), HasSubstr("Stack 1 of 1: 100 MiB live, 100 MiB allocated"));
}

TEST(TopScreen, APoolHasOnlyItsOwnPartOfAStackThatOthersRunToo) {
    analysis::TopModel model({}, {}, analysis::By::kPool);
    for (const char* text : {"app.Cache", "put", "byte[]", "io-1", "io-22", "main"}) model.accept(events::Text{text});
    model.accept(events::Frame{events::FrameKind::kJava, 1, 2});
    model.accept(events::Stack{0, 1});
    for (uint32_t thread = 1; thread <= 3; ++thread) {
        model.accept(events::Thread{thread, 3 + thread});
        const uint64_t bytes = (8 - thread) << 20;
        model.accept(events::Sample{thread, thread, 1024, bytes, bytes, 3, 1, thread});
    }
    model.accept(events::Free{2});
    model.accept(events::Collection{events::CollectionKind::kFull, 0, 9, 1, 9, 9});
    model.take_reading();
    TopScreen screen(model, {}, false, {});

    EXPECT_THAT(join(screen.lines({80, 12}), "\n"), ContainsRegex("THREAD POOL\n> 7.00 MiB[^\n]*  io-#\n"));
    screen.press({Key::kEnter});
    EXPECT_THAT(join(screen.lines({80, 12}), "\n"),
                HasSubstr("Stack 1 of 1: 7.00 MiB live, 13.0 MiB allocated\n  at app.Cache.put"));
}

TEST_F(TopScreenTest, LettersInAPromptAreText) {
    EXPECT_EQ(press("/q"), TopScreen::Request::kNone);
    EXPECT_THAT(shown(), HasSubstr("No site matches"));
    press("\x1b");
    EXPECT_THAT(shown(), Not(HasSubstr("No site matches")));
    EXPECT_EQ(press("s\b\b\b\b\b\bq\r"), TopScreen::Request::kSave);
    EXPECT_EQ(screen.typed_name(), "名q");
}

TEST_F(TopScreenTest, ACollectionNeedsAYes) {
    EXPECT_EQ(press("c\r"), TopScreen::Request::kNone);
    EXPECT_EQ(press("cy"), TopScreen::Request::kCollect);
}

}  // namespace
}  // namespace heapsnoop::render
