#include "analysis/rows/cutoff.h"

#include <algorithm>

#include "util/error.h"
#include "util/units.h"

namespace heapsnoop::analysis {

void Cutoff::accept(const events::Event& event) {
    std::visit([this](const auto& alternative) { pass(alternative); }, event);
}

void Cutoff::pass(const events::Start& start) {
    if (start.segment_ns > to_ns_) {
        throw UsageError(
            "times count from the start of the tracing, and this file begins {} after that; give --to a later time",
            format_duration(std::chrono::nanoseconds(start.segment_ns)));
    }
    sink_.accept(start);
}

void Cutoff::accept_samples(std::span<const events::Sample> samples) {
    const auto is_in_time = [this](const events::Sample& sample) { return sample.time_ns <= to_ns_; };
    if (std::ranges::all_of(samples, is_in_time)) return sink_.accept_samples(samples);
    for (const events::Sample& sample : samples) {
        if (is_in_time(sample)) sink_.accept(sample);
    }
}

void Cutoff::accept_frees(std::span<const events::Free> frees) {
    for (const events::Free& free : frees) {
        // A late one died in a collection that has passed, and no other may follow.
        if (free.late && !is_past_) {
            sink_.accept(free);
        } else {
            frees_.push_back(free);
        }
    }
}

void Cutoff::pass(const events::Move& move) { moves_.push_back(move); }

void Cutoff::pass(const events::Reweigh& reweigh) {
    if (!is_past_) sink_.accept(reweigh);
}

void Cutoff::pass(const events::Collection& collection) {
    if (collection.start_ns <= to_ns_) {
        sink_.accept_frees(frees_);
        for (const events::Move& move : moves_) sink_.accept(move);
        sink_.accept(collection);
    } else {
        is_past_ = true;
    }
    frees_.clear();
    moves_.clear();
}

void Cutoff::pass(const events::Gauges& gauges) {
    is_past_ |= gauges.time_ns > to_ns_;
    sink_.accept(gauges.time_ns <= to_ns_ ? gauges : events::Gauges{.time_ns = gauges.time_ns});
}

void Cutoff::pass(const events::Quality& quality) {
    // The first totals past the moment may hold losses from before it.
    if (!has_last_quality_) sink_.accept(quality);
    has_last_quality_ = is_past_;
}

}  // namespace heapsnoop::analysis
