// What would settle a question that the evidence leaves open, in words that fit how the recording was made.
#pragma once

#include <string>

#include "analysis/check/verdict.h"

namespace heapsnoop::render {

/// Why a suspect is not proved, and what would show whether it leaks. Empty for a proved leak.
std::string advice_for(analysis::Doubt doubt, const analysis::History& history);

/// A sentence, or nothing where the findings say it.
std::string remedy_for(analysis::Verdict::Obstacle obstacle, const analysis::History& history);

}  // namespace heapsnoop::render
