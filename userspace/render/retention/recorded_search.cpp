#include "render/retention/recorded_search.h"

#include <fmt/core.h>

#include "render/labels.h"
#include "render/retention/retention.h"
#include "render/text/table.h"

namespace heapsnoop::render {

void write_search_text(const analysis::History& history, size_t top, const Output& out) {
    if (!history.search) return;
    out(paragraph("Search",
                  fmt::format("What retained the whole heap at {}. It paused the JVM for {}.",
                              time_label(history.search->time_ns), time_label(history.search->pauses.total_ns))));
    write_holders_text(*history.search, top, out);
}

}  // namespace heapsnoop::render
