#pragma once

#include "analysis/profile.h"

namespace heapsnoop::analysis {

/// What an estimate of the objects that outlived a collection may lack. The daemon keeps those more finely than the
/// rest, so on its files this is less than Profile::unsampled_live.
UnsampledBound unsampled_survivors(const Profile& profile);

}  // namespace heapsnoop::analysis
