#pragma once

#include <string>

#include "analysis/check/verdict.h"

namespace heapsnoop::render {

/// "PASS", "FAIL" or "UNDECIDED" and the rule, then indented lines with the evidence. Safe for a terminal.
std::string describe_verdict(const analysis::Rule& rule, const analysis::Verdict& verdict,
                             const analysis::Profile& profile);

}  // namespace heapsnoop::render
