#pragma once

#include <string>

#include "analysis/profile.h"

namespace heapsnoop::render {

/// What `record` prints when it ends: the top live and allocating sites, how the recording ended, and, when the
/// evidence is thin, how to get more. Safe for a terminal. The caller adds the recording's name.
std::string summary(const analysis::Profile& profile);

}  // namespace heapsnoop::render
