#pragma once

#include <string>
#include <string_view>

#include "events/events.h"

namespace heapsnoop::analysis {

/// The name of a generated class without the counter or hash that differs between runs. Other names are unchanged.
/// Lambdas and hidden classes have lost theirs before they are recorded.
std::string stable_name(std::string_view name);

/// Passes a stream on with stable names.
class StableNames : public events::Sink {
public:
    explicit StableNames(events::Sink& next) : next_(next) {}

    void accept(const events::Event& event) override;
    void accept_samples(std::span<const events::Sample> samples) override { next_.accept_samples(samples); }
    void accept_frees(std::span<const events::Free> frees) override { next_.accept_frees(frees); }

private:
    events::Sink& next_;
};

}  // namespace heapsnoop::analysis
