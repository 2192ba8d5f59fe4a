#pragma once

#include <random>

#include "export/window_summary.h"

namespace heapsnoop::exporting {

struct ProfileLimits {
    size_t rows = 0;
    size_t bytes = 0;  // before compression, as pprof or as OTLP
};

/// The profile's rows if they fit. Otherwise a priority sample of them, scaled up so that the expected value of every
/// sum is unchanged.
std::vector<analysis::UsageRow> thin(const WindowProfile& profile, const ProfileLimits& limits,
                                     std::mt19937_64& random);

}  // namespace heapsnoop::exporting
