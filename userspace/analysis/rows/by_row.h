#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace heapsnoop::analysis {

/// A value for each row of a profile, which is zero until it is written. Accumulators keep one of these for each of
/// their figures, so that only the figures in use take memory and cache.
template <typename Value>
class ByRow {
public:
    Value& operator[](uint32_t row) {
        if (row >= values_.size()) [[unlikely]] {
            grow_to(row);
        }
        return values_[row];
    }

    const Value& get(size_t row) const { return row < values_.size() ? values_[row] : kZero; }

private:
    static constexpr Value kZero{};

    [[gnu::noinline]] void grow_to(size_t row) { values_.resize(row + 1); }

    std::vector<Value> values_;
};

}  // namespace heapsnoop::analysis
