// Says how many samples lack frames or names, and why.
#pragma once

#include "render/notes/notes.h"

namespace heapsnoop::render {

/// A member of JSON's `cut`, and the kind of its note.
std::string_view cut_word(analysis::Cut cut);

/// One for each cause that has samples, but for those that the note `failed_stacks` tells of.
std::vector<Note> cut_notes(const analysis::Report& report);

/// The same in one short line, of all causes. Empty if nothing is cut.
std::string cut_line(const analysis::Cuts& cuts);

}  // namespace heapsnoop::render
