#pragma once

#include <random>

#include "export/digest.h"

namespace heapsnoop::fleet {

struct ProfileLimits {
    size_t rows = 0;
    size_t bytes = 0;  // before compression, as pprof or as OTLP
};

/// The excerpt's rows if they fit. Otherwise a priority sample of them, scaled up so that the expected value of every
/// sum is unchanged.
std::vector<render::PprofRow> thin(const Excerpt& excerpt, const ProfileLimits& limits, std::mt19937_64& random);

}  // namespace heapsnoop::fleet
