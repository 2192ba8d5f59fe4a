#include "render/notes/cut_notes.h"

#include <fmt/core.h>

#include "render/labels.h"
#include "util/text.h"

namespace heapsnoop::render {
namespace {

using analysis::Cut;

struct CutWords {
    Cut cut;
    std::string_view word, brief, sentence;
};

constexpr std::array<CutWords, analysis::kCuts> kCutWords{{
    {Cut::kFullTree, "full_tree", "the table of stacks is full",
     "Stacks are cut in {}, because the program has more different stacks than a recording holds. They keep at most 16 "
     "innermost frames, under [truncated], and all their bytes. A larger -i or a shorter recording keeps more whole."},
    {Cut::kTooDeep, "too_deep", "stacks deeper than 2,048",
     "Stacks are cut in {}, because they are deeper than 2,048 frames. They keep that many innermost frames, under "
     "[truncated]."},
    {Cut::kIncomplete, "incomplete", "incomplete stacks",
     "Stacks are [incomplete] in {}, because they could not be walked to their root."},
    {Cut::kUnnamed, "unnamed", "names read too late",
     "A frame, class or thread is [unnamed] in {}, because its name was gone before heapsnoop could read it."},
    {Cut::kTooManyNames, "too_many_names", "the table of names is full",
     "Names are [too many names] in {}, because a recording holds at most a million names or frames, and 64 MiB of "
     "text. A shorter recording keeps more."},
    {Cut::kLongName, "long_name", "names over 1 KiB", "Names are cut in {}, because they are longer than 1 KiB."},
    {Cut::kTooManyThreads, "too_many_threads", "the table of threads is full",
     "Threads have a name but no id in {}, because a recording holds at most a million. A shorter recording keeps "
     "more."},
}};

std::string share_of_bytes(double share) {
    return share < 0.01 ? "under 1% of bytes" : fmt::format("{:.0f}% of bytes", 100 * share);
}

}  // namespace

std::string_view cut_word(Cut cut) { return kCutWords[static_cast<size_t>(cut)].word; }

std::vector<Note> cut_notes(const analysis::Report& report) {
    const analysis::Cuts& cuts = report.history.cuts;
    std::vector<Note> notes;
    for (const CutWords& words : kCutWords) {
        const uint64_t samples = cuts[words.cut].samples;
        if (samples == 0 || (words.cut == Cut::kIncomplete && samples <= report.history.quality.failed_stacks))
            continue;
        const std::string amount =
            fmt::format("{} ({})", plural(samples, "sample"), share_of_bytes(cuts.share(words.cut)));
        notes.push_back({words.word, fmt::format(fmt::runtime(words.sentence), amount)});
    }
    return notes;
}

std::string cut_line(const analysis::Cuts& cuts) {
    std::vector<std::string> parts;
    for (const CutWords& words : kCutWords) {
        if (cuts[words.cut].samples != 0)
            parts.push_back(fmt::format("{} ({})", share_of_bytes(cuts.share(words.cut)), words.brief));
    }
    return parts.empty() ? "" : fmt::format("Frames or names are missing for {}.", join(parts, ", "));
}

}  // namespace heapsnoop::render
