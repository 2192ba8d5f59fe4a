#include "analysis/stats/tally.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace heapsnoop::analysis {
namespace {

constexpr double kSigmasFor95Percent = 1.959964;

/// A quantile of the gamma distribution with scale 1, by Wilson and Hilferty's approximation.
double gamma_quantile(double shape, double sigmas) {
    const double root = std::max(0.0, 1 - 1 / (9 * shape) + sigmas / (3 * std::sqrt(shape)));
    return shape * root * root * root;
}

/// From the upper bound of rest / part, by Donner and Zou's method of variance estimates recovery.
double least_share(const Interval& part, const Interval& rest) {
    const auto product = [](uint64_t estimate, uint64_t bound) {
        return static_cast<double>(bound) * (2 * static_cast<double>(estimate) - static_cast<double>(bound));
    };
    const double both = static_cast<double>(part.estimate) * static_cast<double>(rest.estimate);
    const double below = product(part.estimate, part.low);
    if (below <= 0) return 0;
    return below / (below + both + std::sqrt(std::max(0.0, both * both - below * product(rest.estimate, rest.high))));
}

}  // namespace

uint64_t rounded(double value) {
    if (!(value > 0)) return 0;
    return value < 0x1p64 ? static_cast<uint64_t>(std::round(value)) : std::numeric_limits<uint64_t>::max();
}

Interval Tally::Sum::interval(double seen, double least_high, double hidden, double lost_share) const {
    double below = 0;
    double above = 0;
    if (variance > 0) {
        // As if the total were a Poisson count of `events`, each worth `step`.
        const double step = variance / total;
        const double events = total / step;
        below = total - step * gamma_quantile(events, -kSigmasFor95Percent);
        above = step * gamma_quantile(events + 1, kSigmasFor95Percent) - total;
    }
    above = std::max(above, least_high - total);
    if (hidden != 0) above = std::hypot(above, hidden);
    const auto with_bias = [this](double noise) { return bias == 0 ? std::abs(noise) : std::hypot(noise, bias); };
    return {.estimate = rounded(total),
            .low = rounded(std::max(seen, total - with_bias(below))),
            .high = rounded((total + with_bias(above)) * (1 + lost_share))};
}

/// While threads come and go, the helper's weights seldom scatter beyond nine times the JVM's interval, and sampling is
/// no coarser for it. Thinning shows in several samples in a row.
void Coarseness::add_coarse(uint64_t gap_bytes) {
    constexpr uint64_t kRunSamples = 4, kWidestScatter = 9;
    excess_bytes_ += static_cast<double>(gap_bytes - asked_bytes_);
    run_gap_bytes_ = run_samples_ == 0 ? gap_bytes : std::min(run_gap_bytes_, gap_bytes);
    run_samples_ = (run_samples_ + 1) % kRunSamples;
    if (asked_bytes_ < kJvmIntervalBytes || gap_bytes > kWidestScatter * kJvmIntervalBytes) {
        widest_gap_bytes_ = std::max(widest_gap_bytes_, gap_bytes);
    } else if (run_samples_ == 0) {
        widest_gap_bytes_ = std::max(widest_gap_bytes_, run_gap_bytes_);
    }
}

uint64_t Coarseness::interval_bytes() const {
    const double most_bytes = static_cast<double>(asked_bytes_) + std::ceil(excess_bytes_ / kIntervalsUnseen);
    return std::min(widest_gap_bytes_, rounded(most_bytes));
}

Tally Tally::without(const Tally& part) const {
    if (part.samples_ >= samples_) return {};
    Tally rest = *this;
    rest.bytes_.add(part.bytes_, -1);
    rest.objects_.add(part.objects_, -1);
    rest.sampled_bytes_ -= part.sampled_bytes_;
    rest.samples_ -= part.samples_;
    return rest;
}

double Tally::noise_bytes() const { return kSigmasFor95Percent * std::sqrt(std::max(0.0, bytes_.variance)); }

uint64_t Tally::mean_interval_bytes() const { return samples_ == 0 ? 0 : rounded(bytes_.variance / bytes_.total); }

Estimate Tally::bounds(const UnsampledBound& unsampled) const {
    const Estimate result = estimate(unsampled.lost_share);
    const double high_bytes = bytes() + kIntervalsUnseen * static_cast<double>(unsampled.interval_bytes);
    const double unsampled_bytes = std::max(0.0, high_bytes - static_cast<double>(result.bytes.high));
    return with_room_for(result, unsampled_bytes + static_cast<double>(unsampled.unseen_bytes));
}

Estimate with_room_for(Estimate estimate, double more_bytes) {
    if (more_bytes == 0) return estimate;
    estimate.bytes.high = rounded(static_cast<double>(estimate.bytes.high) + more_bytes);
    estimate.objects.high = rounded(static_cast<double>(estimate.objects.high) + more_bytes / kSmallestObjectBytes);
    return estimate;
}

Share share_of(const Interval& part, const Interval& rest) {
    const double whole = static_cast<double>(part.estimate) + static_cast<double>(rest.estimate);
    if (whole == 0) return {};
    const double share = static_cast<double>(part.estimate) / whole;
    return {share, std::min(share, least_share(part, rest)), std::max(share, 1 - least_share(rest, part))};
}

double Tally::part_of_hidden(uint64_t hidden_bytes, double share) const {
    constexpr double kTimesItsShare = 4;
    constexpr double kNearlyAll = 0.9;
    if (samples_ == 0) return 0;
    const auto all_bytes = static_cast<double>(hidden_bytes);
    const double part_bytes = all_bytes * std::min(1.0, kTimesItsShare * share);
    if (sampled_bytes_ < kNearlyAll * bytes()) return part_bytes;
    // These objects are nearly all sampled, so there is no noise to round a part of one up.
    const double size_bytes = sampled_bytes_ / static_cast<double>(samples_);
    return std::min(std::ceil(part_bytes / size_bytes), std::floor(all_bytes / size_bytes)) * size_bytes;
}

Estimate Tally::estimate(double lost_share, double hidden_bytes) const {
    if (samples_ == 0) return {};
    const auto seen = static_cast<double>(samples_);
    // Objects are missed whole, which matters where only a few are.
    constexpr double kNegligibleObjects = 1e-4;
    const double expected = objects() - seen;
    const double missed =
        expected > kNegligibleObjects ? std::ceil(expected + kSigmasFor95Percent * std::sqrt(expected)) : 0;
    const double missed_bytes = missed != 0 ? missed * (bytes() - sampled_bytes_) / expected : 0;
    return {.bytes = bytes_.interval(sampled_bytes_, sampled_bytes_ + missed_bytes, hidden_bytes, lost_share),
            .objects = objects_.interval(seen, seen + missed, hidden_bytes * objects() / bytes(), lost_share),
            .samples = samples_};
}

}  // namespace heapsnoop::analysis
