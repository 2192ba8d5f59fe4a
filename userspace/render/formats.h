// Each format writes the first `top` rows of a report. docs/reports.md describes them.
#pragma once

#include "render/output.h"

namespace heapsnoop::render {

void write_text(const analysis::Report& report, size_t top, const Output& out);
void write_json(const analysis::Report& report, size_t top, const Output& out);
void write_collapsed(const analysis::Report& report, size_t top, const Output& out);
/// The view must fit pprof.
void write_pprof(const analysis::Report& report, size_t top, const Output& out);
/// The profile must also keep its collections and its timeline.
void write_trace(const analysis::Report& report, size_t top, const Output& out);

}  // namespace heapsnoop::render
