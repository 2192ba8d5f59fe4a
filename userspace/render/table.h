// The pieces that the text report and the summary share. Their output is safe for a terminal.
#pragma once

#include <string>

#include "render/output.h"

namespace heapsnoop::render {

/// A line with the view's total, then its first rows.
void write_table(const analysis::Report& report, size_t top, const Output& out);

/// "Label:  text", wrapped under its own start.
std::string paragraph(std::string_view label, std::string_view text);

}  // namespace heapsnoop::render
