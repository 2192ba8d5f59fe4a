// The parts of the JSON report that grow with the recording. They are written without building a document.
#pragma once

#include <string>

#include "render/json/names.h"
#include "render/output.h"

namespace heapsnoop::render {

std::string estimate_json(const analysis::Estimate& estimate);
/// Without braces.
std::string collection_members(const analysis::NumberedCollection& collection, const analysis::Names& names);

/// The last members of the report: those of its view, and "rows".
void write_json_rows(const analysis::Report& report, size_t top, const Output& out);

}  // namespace heapsnoop::render
