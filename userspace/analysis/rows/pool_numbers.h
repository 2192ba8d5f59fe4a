#pragma once

#include <map>

#include "analysis/rows/by_row.h"
#include "analysis/rows/place_labels.h"

namespace heapsnoop::analysis {

/// Numbers the thread pools from 0, in the order in which they are met. The last number is for all that come too late.
class PoolNumbers {
public:
    static constexpr uint32_t kBits = 10;

    /// Of a ThreadId, or kVirtualThreads.
    uint32_t of(uint32_t thread, const Names& names) {
        std::optional<uint16_t>& number = thread == kVirtualThreads ? virtual_number_ : numbers_[thread];
        if (!number) number = number_of(pool_label(thread, names));
        return *number;
    }

    const std::vector<std::string>& labels() const { return labels_; }

private:
    [[gnu::noinline]] uint16_t number_of(std::string label) {
        if (labels_.size() + 1 >= 1U << kBits && !by_label_.contains(label)) label = "[other pools]";
        const auto [entry, is_new] = by_label_.try_emplace(label, labels_.size());
        if (is_new) labels_.push_back(std::move(label));
        return entry->second;
    }

    std::vector<std::string> labels_;
    std::map<std::string, uint16_t> by_label_;
    ByRow<std::optional<uint16_t>> numbers_;  // by thread
    std::optional<uint16_t> virtual_number_;
};

}  // namespace heapsnoop::analysis
