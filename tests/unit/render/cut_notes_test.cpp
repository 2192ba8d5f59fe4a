#include "render/notes/cut_notes.h"

#include <gmock/gmock.h>

#include "events/markers.h"
#include "tests/unit/analysis/stream.h"

namespace heapsnoop::render {
namespace {

using analysis::Cut;
using analysis::Stream;
using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

auto is_note(std::string_view kind, const std::string& words) {
    return AllOf(Field(&Note::kind, kind), Field(&Note::text, HasSubstr(words)));
}

std::vector<std::string> truncated_at(size_t depth) {
    std::vector<std::string> frames(depth + 1, "app.A.run");
    frames.front() = "[truncated]";
    return frames;
}

TEST(CutNotes, TellAFullTreeFromTheDepthLimit) {
    Stream stream;
    stream.samples(4, stream.stack({"[virtual thread]", "app.A.run"}));
    EXPECT_THAT(cut_notes(stream.report()), ElementsAre());
    EXPECT_EQ(cut_line(stream.profile.history().cuts), "");

    for (const size_t depth : {0, 4, 16, 16, 16, 2048}) stream.samples(1, stream.stack(truncated_at(depth)));
    EXPECT_THAT(cut_notes(stream.report()), ElementsAre(is_note("full_tree", "5 samples (50% of bytes)"),
                                                        is_note("too_deep", "1 sample (10% of bytes)")));
    EXPECT_THAT(cut_line(stream.profile.history().cuts), HasSubstr("50% of bytes (the table of stacks is full), 10%"));
}

TEST(CutNotes, CountNamesOfFramesClassesAndThreads) {
    for (const auto& [name, kind] : {std::pair<std::string, std::string_view>{"[too many names]", "too_many_names"},
                                     {"[unnamed]", "unnamed"},
                                     {std::string(1024, 'x'), "long_name"}}) {
        Stream stream;
        stream.samples(1, stream.stack({name, "app.A.run"}));
        stream.samples(1, stream.stack({"app.A." + name}));
        stream.sample({.type = stream.text(name)});
        stream.add(events::Thread{1, stream.text(name)});
        stream.sample({.thread = 1});
        EXPECT_THAT(cut_notes(stream.report()), ElementsAre(is_note(kind, "4 samples (100% of bytes)")));
    }
}

TEST(CutNotes, CountThreadsBeyondTheTable) {
    Stream stream;
    const events::TextId name = stream.text("[truncated]");  // only a name
    for (size_t id = 1; id <= events::kMaxNames; id++) stream.add(events::Thread{id, name});
    stream.add(events::Thread{0, name});
    stream.sample({.thread = events::kMaxNames});
    stream.sample({.thread = events::kMaxNames + 1});
    EXPECT_THAT(cut_notes(stream.report()), ElementsAre(is_note("too_many_threads", "1 sample (50% of bytes)")));
}

TEST(CutNotes, CountTheObjectsOfACheckpoint) {
    Stream stream;
    stream.add(events::Survivor{{.id = 1,
                                 .size_bytes = 8,
                                 .weight_bytes = 8,
                                 .live_weight_bytes = 8,
                                 .stack = stream.stack({"[incomplete]"})}});
    EXPECT_THAT(cut_notes(stream.report()), ElementsAre(is_note("incomplete", "1 sample")));
}

}  // namespace
}  // namespace heapsnoop::render
