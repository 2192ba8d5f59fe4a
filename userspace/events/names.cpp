#include "events/names.h"

#include <algorithm>

namespace heapsnoop::events {

std::vector<FrameId> Names::frames_of(StackId stack) const {
    std::vector<FrameId> result;
    result.reserve(128);
    for (; stack != 0; stack = stacks[stack].caller) result.push_back(stacks[stack].frame);
    std::ranges::reverse(result);
    return result;
}

}  // namespace heapsnoop::events
