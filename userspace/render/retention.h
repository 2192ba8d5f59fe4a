// The outputs of `heapsnoop why`.
#pragma once

#include <string>

#include "retention/retainers.h"

namespace heapsnoop::render {

/// "static Sessions.byId -> HashMap.table -> Node.value". Not escaped.
std::string chain_label(const analysis::Chain& chain);

/// `top` limits the classes of a histogram.
std::string findings_text(const analysis::RetentionReport& findings, size_t top);
std::string findings_json(const analysis::RetentionReport& findings, size_t top);

}  // namespace heapsnoop::render
