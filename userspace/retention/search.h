// One search of a JVM's heap: copy it, trace the copy, and answer from the graph.
#pragma once

#include "retention/answers/chain_rows.h"
#include "retention/copy/copier.h"

namespace heapsnoop::retention {

struct Query {
    analysis::RetentionReport::Subject subject = analysis::RetentionReport::Subject::kTree;
    std::string class_name;        // with kClass
    bool without_garbage = false;  // with kHistogram
    size_t rows = 5;               // with kSites and kClass
    size_t most_branches = 20'000;
    std::vector<std::string> app_packages;
    CopyLimits limits;
};

class Search {
public:
    /// Gets ready without a pause, and throws if the search cannot be made. The JVM must outlive this.
    Search(const target::Jvm& jvm, Query query);

    /// Throws if the memory or the pause would be too much now.
    CopyEstimate estimate() { return copier_.estimate(); }
    /// Gets the memory for the copy, and throws if that or the pause would be too much.
    CopyEstimate prepare() { return copier_.prepare(); }

    /// Pauses the JVM. `samples` are those that the helper is watching for some recording. Only once.
    analysis::RetentionReport run(std::vector<SampledObject> samples);

private:
    bool trace(ObjectGraph& graph, std::vector<SampledObject>& samples, analysis::RetentionReport& report);

    const target::Jvm& jvm_;
    Query query_;
    Copier copier_;
};

}  // namespace heapsnoop::retention
