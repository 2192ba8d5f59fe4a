#pragma once

#include "analysis/profile.h"
#include "util/json.h"

namespace heapsnoop::render {

/// "selection": the options that narrowed the page, as a shell takes them.
void write_page_selection(JsonWriter& json, const analysis::Profile& profile);

}  // namespace heapsnoop::render
