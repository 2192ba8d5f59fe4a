// The outputs of `heapsnoop why`. docs/why.md describes them.
#pragma once

#include "analysis/retention_report.h"
#include "render/output.h"
#include "util/json.h"

namespace heapsnoop::render {

/// `top` limits the holders of a tree, and the classes of a histogram.
void write_retention_text(const analysis::RetentionReport& report, size_t top, const Output& out);
void write_retention_json(const analysis::RetentionReport& report, size_t top, const Output& out);
void write_retention_collapsed(const analysis::RetentionReport& report, size_t top, const Output& out);

// Parts of those, for the reports of recordings too.

/// What the heap in use is made of, its largest holders, and the class loaders that have leaked. Safe for a terminal.
void write_holders_text(const events::Retention& retention, size_t top, const Output& out);
void write_retention_members(JsonWriter& json, const events::Retention& retention, size_t top);

}  // namespace heapsnoop::render
