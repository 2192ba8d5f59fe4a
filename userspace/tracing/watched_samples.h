#pragma once

#include "analysis/profile.h"
#include "events/tracker.h"
#include "retention/answers/chain_rows.h"

namespace heapsnoop::tracing {

/// The watched objects of an event stream, each with its site: what a search looks for in its copy of the heap.
class WatchedSamples : public events::Sink {
public:
    explicit WatchedSamples(std::vector<std::string> app_packages)
        : profile_(analysis::Grouping{.app_packages = std::move(app_packages)}) {}

    void accept(const events::Event& event) override;

    uint64_t interval_bytes() const { return profile_.history().start.interval_bytes; }
    /// By rising id.
    std::vector<retention::SampledObject> samples() const;

private:
    struct Object : events::WatchedObject {
        analysis::RowKey key{};
    };

    void watch(const events::Sample& sample);

    analysis::Profile profile_;
    events::Tracker<Object> watched_;
};

}  // namespace heapsnoop::tracing
