// What `heapsnoop why` prints.
#pragma once

#include <optional>

#include "analysis/stats/tally.h"
#include "events/retention.h"

namespace heapsnoop::analysis {

/// The sampled objects of one site and class, or all instances of one class, and what holds them.
struct ChainRow {
    struct Part {
        events::Chain chain;
        Estimate held;
    };

    std::string site;  // empty for a class
    std::string type;
    Estimate held;
    Estimate unreached;       // samples that had survived a collection, and are garbage now
    std::vector<Part> parts;  // largest first
};

struct RetentionReport {
    enum class Subject : uint8_t { kTree, kSites, kClass, kHistogram };

    Subject subject = Subject::kTree;
    uint32_t pid = 0;
    std::vector<std::string> app_packages;
    /// With kClass and kHistogram it has only its pauses.
    events::Retention retention;
    std::vector<ChainRow> rows;
    std::vector<events::ClassAmount> classes;  // all of them, largest first
    bool has_garbage = false;                  // among those
};

}  // namespace heapsnoop::analysis
