// What reports say about the memory outside the Java heap.
#pragma once

#include "analysis/outside/outside_growth.h"
#include "render/notes/notes.h"
#include "util/json.h"

namespace heapsnoop::render {

/// "Threads leak: 24 became 830 in 30 s", with no full stop.
std::string outside_title(const analysis::OutsideFinding& finding);
/// That, then which part or line it is, and what to run next.
std::string describe_outside(const analysis::OutsideFinding& finding, const analysis::Profile& profile);
/// "Leak", "Suspect" or "Growth".
std::string_view outside_label(const analysis::OutsideFinding& finding);

/// Whether it outweighs what the Java heap has kept, or explains it.
bool is_main_growth(const analysis::OutsideFinding& finding, const analysis::Report& report);

/// One for each finding. Those of the main growth have a headline.
std::vector<Note> outside_notes(const analysis::Report& report);
/// The paragraphs of those notes that have a headline, and an empty line.
std::string headlines(const std::vector<Note>& notes);

/// The parts of resident memory and the counts at the end, with their changes. Empty if they are unknown.
std::string resident_paragraph(const analysis::Profile& profile);
/// For `top`: the largest parts outside the heap, and the counts. Empty if they are unknown.
std::string outside_line(const events::Gauges& gauges);

/// `outside_heap_growth_bytes` and `outside_heap_findings`.
void write_outside_members(JsonWriter& json, const analysis::Report& report);
/// The page's `outside`.
void write_page_outside(JsonWriter& json, const analysis::Report& report);

}  // namespace heapsnoop::render
