#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/report.h"

namespace heapsnoop::render {

struct Note {
    std::string_view kind;
    std::string text;  // may hold text from the user
    /// If there is one, text reports begin with the note, under this label.
    std::string_view headline;
    /// Whether the text of the view has said all of it, so that only the other formats need it.
    bool repeats_table = false;
};

/// Gives a note if the report calls for it.
using NoteFinder = std::optional<Note> (*)(const analysis::Report& report);
inline std::optional<Note> no_note(const analysis::Report& /*report*/) { return {}; }

/// What a reader must know before trusting the rows, and what to do about it; the most important first.
std::vector<Note> notes_for(const analysis::Report& report);

/// Why the view has nothing to go on, if that is so. It is also among the notes.
std::optional<Note> missing_evidence(const analysis::Report& report);

}  // namespace heapsnoop::render
