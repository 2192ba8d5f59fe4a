#pragma once

#include "analysis/check/rule.h"
#include "analysis/views/leaks.h"

namespace heapsnoop::analysis {

struct Verdict {
    enum class Result : uint8_t { kPass, kUndecided, kFail };  // the worst is last
    /// What keeps a rule undecided.
    enum class Obstacle : uint8_t {
        kNone,
        kFewSamples,
        kNoSamples,    // a share of nothing
        kUnconfirmed,  // no recent collection has covered the objects
        kLiveOff,
        kNoGenerations,
        kFeatureOff,
        kLoss,
        kUnseen,  // see History::unseen_bytes
        kCutShort,
        kSuspects,
        kCoarse,    // a leak that matters would have too few samples
        kHeapGrew,  // and no site explains that
    };

    /// In the unit of the rule's limit.
    struct Figure {
        double estimate;
        double low;
        double high;
    };

    Result result = Result::kUndecided;
    Obstacle obstacle = Obstacle::kNone;
    std::optional<Figure> found;
    uint64_t samples = 0;  // allocated by the subjects
    LeakFindings leaks;
};

/// The profile must require the rule's subjects, and keep its details.
Verdict decide(const Rule& rule, const Profile& profile);

/// The result and the obstacle of `no leaks`, for findings that are at hand.
Verdict decide_on(const LeakFindings& found, const Profile& profile);

/// Takes a pass back if the range reaches past the end of a recording that is cut short.
Verdict allowing_for_a_cut(Verdict verdict, const Profile& profile);

/// Whether a collection came late enough in the range, by time and by allocation, to say what leaks.
bool is_examined_to_its_end(const Profile& profile);

}  // namespace heapsnoop::analysis
