// What would settle a question that the evidence leaves open, in words that fit how the recording was made.
#pragma once

#include <string>

#include "analysis/check/verdict.h"

namespace heapsnoop::render {

/// How to get a full collection at the end, as a clause.
std::string step_to_collect(const analysis::History& history);

/// The doubt in at most 15 characters, for a table. Empty for a proved leak.
std::string_view doubt_label(analysis::Doubt doubt);

/// Why a suspect is not proved, and what would show whether it leaks. Empty for a proved leak.
std::string advice_for(analysis::Doubt doubt, const analysis::History& history);

/// A sentence, or nothing where the findings say it.
std::string remedy_for(analysis::Verdict::Obstacle obstacle, const analysis::History& history);

}  // namespace heapsnoop::render
