// The output of `heapsnoop memory`.
#pragma once

#include "events/memory_report.h"
#include "render/output.h"

namespace heapsnoop::render {

void write_memory_text(const events::MemoryReport& report, const Output& out);
void write_memory_json(const events::MemoryReport& report, const Output& out);

}  // namespace heapsnoop::render
