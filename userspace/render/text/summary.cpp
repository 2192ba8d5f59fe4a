#include "render/text/summary.h"

#include <algorithm>

#include "render/memory/growth_text.h"
#include "render/notes/ending.h"
#include "render/notes/notes.h"
#include "render/retention/recorded_search.h"
#include "render/text/table.h"

namespace heapsnoop::render {
namespace {

constexpr size_t kRows = 5;

}  // namespace

std::string summary(const analysis::Profile& profile) {
    const analysis::Report live(profile, analysis::View::kLive, analysis::Measure::kBytes);
    const analysis::Report allocated(profile, analysis::View::kAlloc, analysis::Measure::kBytes);
    std::string text;
    const Output out = [&text](std::string_view piece) { text += piece; };

    std::vector<Note> notes = notes_for(live);
    out(headlines(notes));
    if (missing_evidence(live)) {
        // The allocations are then the only evidence, so say when they are thin.
        for (const Note& note : notes_for(allocated)) {
            if (std::ranges::count(notes, note.kind, &Note::kind) == 0) notes.push_back(note);
        }
    } else {
        write_survivors_table(live, kRows, out);
        out("\n");
    }
    write_amounts_table(allocated, kRows, out);
    out("\n");
    write_search_text(profile.history(), kRows, out);

    if (const EndingText ending = describe_ending(live); !ending.is_routine) out(paragraph("Ending", ending.text));
    for (const Note& note : notes) out(note.headline.empty() ? paragraph("Note", note.text) : "");
    if (!live.rows.empty()) out(paragraph("Next", "`heapsnoop report FILE --view leaks` shows what keeps growing."));
    return text;
}

}  // namespace heapsnoop::render
