// The rules of `heapsnoop check`. docs/testing.md describes the language.
#pragma once

#include <string>
#include <string_view>

#include "analysis/profile.h"

namespace heapsnoop::analysis {

struct Rule {
    enum class Metric : uint8_t {
        kLiveBytes,
        kLiveObjects,
        kAllocatedBytes,
        kAllocatedObjects,
        kTlabShare,
        kPromotedShare,
        kLeaks
    };
    enum class Relation : uint8_t { kBelow, kAtMost, kEqual, kAtLeast, kAbove };

    /// Throws UsageError, with the right form.
    static Rule parse(std::string_view text);

    std::string text;
    Metric metric = Metric::kLeaks;
    std::vector<Pattern> subjects;  // a sample must match them all
    Relation relation = Relation::kEqual;
    double limit = 0;  // bytes, objects or a fraction

    bool is_share() const { return metric == Metric::kTlabShare || metric == Metric::kPromotedShare; }
    bool is_about_bytes() const { return metric == Metric::kLiveBytes || metric == Metric::kAllocatedBytes; }
    /// What a profile must keep to decide it.
    Details details() const;
};

}  // namespace heapsnoop::analysis
