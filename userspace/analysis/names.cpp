#include "analysis/names.h"

#include <algorithm>

namespace heapsnoop::analysis {

std::vector<events::FrameId> Names::frames_of(events::StackId stack) const {
    std::vector<events::FrameId> result;
    result.reserve(128);
    for (; stack != 0; stack = stacks[stack].caller) result.push_back(stacks[stack].frame);
    std::ranges::reverse(result);
    return result;
}

}  // namespace heapsnoop::analysis
