// Estimates as values for a JsonWriter.
#pragma once

#include "analysis/stats/tally.h"
#include "util/json.h"

namespace heapsnoop::render {

/// Of anything with an estimate and two bounds.
auto json_interval(const auto& interval) {
    return [interval](JsonWriter& json) {
        json.member("estimate", interval.estimate).member("low", interval.low).member("high", interval.high);
    };
}

template <typename Interval>
auto json_interval(const std::optional<Interval>& interval) {
    return interval ? std::optional(json_interval(*interval)) : std::nullopt;
}

inline void write_estimate_members(JsonWriter& json, const analysis::Estimate& estimate) {
    json.member("bytes", json_interval(estimate.bytes)).member("objects", json_interval(estimate.objects));
    json.member("samples", estimate.samples);
}

inline auto json_estimate(const analysis::Estimate& estimate) {
    return [estimate](JsonWriter& json) { write_estimate_members(json, estimate); };
}

/// A gauge is 0 while it is unknown.
inline std::optional<uint64_t> json_gauge(uint64_t gauge) { return gauge == 0 ? std::nullopt : std::optional(gauge); }

}  // namespace heapsnoop::render
