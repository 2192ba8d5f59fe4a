// The pieces that the text report and the summary share. Their output is safe for a terminal.
#pragma once

#include <string>

#include "render/output.h"

namespace heapsnoop::render {

/// A line with the view's total, then its first rows.
void write_table(const analysis::Report& report, size_t top, const Output& out);

/// The same for the views with columns of their own.
void write_lifetimes_table(const analysis::Report& report, size_t top, const Output& out);
void write_gc_tables(const analysis::Report& report, size_t top, const Output& out);
void write_leaks_table(const analysis::Report& report, size_t top, const Output& out);

/// The line with the view's total.
std::string title(const analysis::Report& report);
/// The heading of the last column.
std::string_view subject_heading(const analysis::Report& report);
/// For each of the first rows, its cells and then what it stands for.
void write_rows(const analysis::Report& report, size_t top,
                const std::function<std::string(const analysis::Report::Row&)>& cells, const Output& out);

/// "Label:  text", wrapped under its own start.
std::string paragraph(std::string_view label, std::string_view text);

}  // namespace heapsnoop::render
