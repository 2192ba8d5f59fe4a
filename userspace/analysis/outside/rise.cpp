#include "analysis/outside/rise.h"

#include <algorithm>

namespace heapsnoop::analysis {

Rise::Rise(const std::vector<Point>& points) {
    if (points.empty()) return;
    first = points.front().value;
    last = points.back().value;
    if (last <= first) return;
    const uint64_t from_ns = points.front().time_ns, quarter_ns = (points.back().time_ns - from_ns) / 4;
    std::array<uint64_t, 5> floors;
    floors.fill(last);
    uint64_t early_peak = first;
    for (size_t index = 0; index + 1 < points.size(); ++index) {
        // A reading holds until the next.
        const auto [time_ns, value] = points[index];
        const uint64_t until_ns = points[index + 1].time_ns - from_ns;
        for (size_t quarter = 0; quarter < steps.size() && (quarter == 0 || until_ns > quarter * quarter_ns); ++quarter)
            floors[quarter] = std::min(floors[quarter], value);
        if (time_ns - from_ns <= 2 * quarter_ns) early_peak = std::max(early_peak, value);
    }
    for (size_t quarter = 0; quarter < steps.size(); ++quarter) steps[quarter] = floors[quarter + 1] - floors[quarter];
    const bool ends_at_its_peak = early_peak <= floors[3];
    kept = ends_at_its_peak ? last - first
                            : std::max(floors[3] - std::min(floors[3], first), last - std::min(last, early_peak));
}

bool Rise::is_even() const {
    return kept != 0 && std::ranges::all_of(steps, [this](uint64_t step) { return step != 0 && step >= kept / 8; });
}

}  // namespace heapsnoop::analysis
