#pragma once

#include <vector>

#include "events/events.h"

namespace heapsnoop::analysis {

/// Passes a stream on as it stood at one moment. How and when the recording ended passes too.
/// Throws UsageError if the stream is a segment that begins after that moment.
class Cutoff : public events::Sink {
public:
    Cutoff(uint64_t to_ns, events::Sink& sink) : to_ns_(to_ns), sink_(sink) {}

    void accept(const events::Event& event) override;
    void accept_samples(std::span<const events::Sample> samples) override;
    void accept_frees(std::span<const events::Free> frees) override;

private:
    void pass(const events::Start& start);
    void pass(const events::Sample& sample) { accept_samples({&sample, 1}); }
    void pass(const events::Free& free) { accept_frees({&free, 1}); }
    void pass(const events::AnyOf<events::Retention, events::ArrayFill> auto& reading) {
        if (reading.time_ns <= to_ns_) sink_.accept(reading);
    }
    void pass(const events::Move& move);
    void pass(const events::Reweigh& reweigh);
    void pass(const events::Survivor& survivor) {
        if (!is_past_) sink_.accept(survivor);
    }
    void pass(const events::Collection& collection);
    void pass(const events::Gauges& gauges);
    void pass(const events::Quality& quality);
    void pass(const auto& event) { sink_.accept(event); }

    uint64_t to_ns_;
    events::Sink& sink_;
    bool is_past_ = false;
    bool has_last_quality_ = false;
    // These have no time until their Collection comes.
    std::vector<events::Free> frees_;
    std::vector<events::Move> moves_;
};

}  // namespace heapsnoop::analysis
