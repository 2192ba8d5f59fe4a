#include "export/push/thinning.h"

#include <algorithm>
#include <array>

namespace heapsnoop::exporting {
namespace {

std::array<uint64_t*, 4> values_of(analysis::UsageRow& row) {
    return {&row.allocated.objects, &row.allocated.bytes, &row.in_use.objects, &row.in_use.bytes};
}

/// An upper bound on the encoded size of a growing set of rows, whatever their order.
class SizeBound {
public:
    explicit SizeBound(const analysis::Names& names)
        : names_(names), has_frame_(names.frames.size()), has_class_(names.texts.size()) {}

    size_t with(analysis::RowKey key) {
        if (!has_class_[key.type]) bytes_ += kLocationBytes + names_.texts[key.type].size();
        has_class_[key.type] = true;
        bytes_ += kRowBytes;
        for (events::StackId stack = key.place; stack != 0; stack = names_.stacks[stack].caller) {
            bytes_ += kIdBytes;
            const events::FrameId id = names_.stacks[stack].frame;
            if (has_frame_[id]) continue;
            has_frame_[id] = true;
            // The class is in the function's name, and its package in the file's.
            const events::Frame& frame = names_.frames[id];
            bytes_ += kLocationBytes + 2 * names_.texts[frame.type].size() + names_.texts[frame.method].size() +
                      names_.texts[frame.file].size();
        }
        return bytes_;
    }

private:
    static constexpr size_t kHeaderBytes = 8192, kLocationBytes = 80, kRowBytes = 84, kIdBytes = 3;

    const analysis::Names& names_;
    std::vector<bool> has_frame_, has_class_;
    size_t bytes_ = kHeaderBytes;
};

}  // namespace

// The threshold is the priority of the first row that does not fit. It does not depend on the priority of any row that
// is kept, so such a row was kept with the probability min(1, weight / threshold).
std::vector<analysis::UsageRow> thin(const WindowProfile& profile, const ProfileLimits& limits,
                                     std::mt19937_64& random) {
    std::array<double, 4> totals{1, 1, 1, 1};
    for (analysis::UsageRow row : profile.rows) {
        for (size_t type = 0; const uint64_t* value : values_of(row)) totals[type++] += static_cast<double>(*value);
    }
    struct Candidate {
        analysis::UsageRow row;
        double weight, priority;
    };
    std::uniform_real_distribution<double> uniform;
    std::vector<Candidate> candidates;
    candidates.reserve(profile.rows.size());
    for (analysis::UsageRow row : profile.rows) {
        double weight = 0;
        for (size_t type = 0; const uint64_t* value : values_of(row)) {
            weight += static_cast<double>(*value) / totals[type++];
        }
        candidates.push_back({row, weight, weight / (1 - uniform(random))});
    }
    std::ranges::sort(candidates, std::greater(), &Candidate::priority);

    SizeBound size(profile.names);
    size_t count = 0;
    while (count < std::min(candidates.size(), limits.rows) && size.with(candidates[count].row.key) <= limits.bytes) {
        ++count;
    }
    if (count == candidates.size()) return profile.rows;

    std::vector<analysis::UsageRow> kept;
    kept.reserve(count);
    for (Candidate& candidate : std::span(candidates).first(count)) {
        const double scale = std::max(1.0, candidates[count].priority / candidate.weight);
        for (uint64_t* value : values_of(candidate.row)) {
            // Rounding to the nearest would bias small counts.
            *value = analysis::rounded(std::floor(static_cast<double>(*value) * scale + uniform(random)));
        }
        kept.push_back(candidate.row);
    }
    return kept;
}

}  // namespace heapsnoop::exporting
