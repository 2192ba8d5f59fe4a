// The sentences about leaks that the text report, `check`, JSON and the page share.
#pragma once

#include <string>

#include "analysis/leaks/findings.h"
#include "analysis/profile.h"

namespace heapsnoop::render {

/// "app.Cache.put(Cache.java:42)  byte[]", or "24 sites in app.Cache.put".
std::string finding_label(const analysis::Finding& finding, const analysis::Profile& profile);

/// What was seen and, for a suspect, what would settle it.
std::string describe_finding(const analysis::Finding& finding, const analysis::Profile& profile);

/// What full collections left at the two ends. Empty if that is unknown.
std::string describe_heap_change(const analysis::LeakFindings& found, const analysis::History& history);

}  // namespace heapsnoop::render
