// A search on a page. page/src/data.d.ts describes the data.
#pragma once

#include "analysis/retention_report.h"
#include "render/output.h"
#include "util/json.h"

namespace heapsnoop::render {

/// The page of `why --tree`, with its first `top` holders.
void write_retention_html(const analysis::RetentionReport& report, size_t top, const Output& out);

/// "search", for that page and a recording's. The grouper tells the user's own classes.
void write_page_search(JsonWriter& json, const events::Retention& search, const analysis::Grouper& grouper, size_t top);

}  // namespace heapsnoop::render
