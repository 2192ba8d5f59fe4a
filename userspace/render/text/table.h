// The pieces that the text reports of all views and the summary share. What they write to an Output, and a paragraph,
// is safe for a terminal.
#pragma once

#include <string>

#include "render/output.h"

namespace heapsnoop::render {

/// A line with the view's total, then its first rows.
void write_amounts_table(const analysis::Report& report, size_t top, const Output& out);
/// The same, with a column for each row's part if anything is unchecked.
void write_survivors_table(const analysis::Report& report, size_t top, const Output& out);

/// The line with the view's total.
std::string title(const analysis::Report& report);
/// For each of the first rows, its cells and then what it stands for.
void write_rows(const analysis::Report& report, size_t top,
                const std::function<std::string(const analysis::Report::Row&)>& cells, const Output& out);

/// Names the collections that the figures at the end of the range rest on, with `more` after them. Empty if none ran.
std::string latest_basis(const analysis::Report& report, std::string_view more = "");

/// How much of the survivors is confirmed and how much is unchecked, as a sentence after a space. Empty without any.
std::string confirmed_part(const analysis::Report& report);

/// "Label:  text", wrapped under its own start.
std::string paragraph(std::string_view label, std::string_view text);

}  // namespace heapsnoop::render
