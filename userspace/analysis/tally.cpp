#include "analysis/tally.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace heapsnoop::analysis {
namespace {

constexpr double kSigmasFor95Percent = 1.959964;
/// With no sample, a Poisson count's 95% interval reaches this far.
constexpr double kIntervalsUnseen = 3.689;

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

Interval Tally::Sum::interval(double seen, double lost_share) const {
    double below = 0;
    double above = 0;
    if (variance > 0) {
        // As if the total were a Poisson count of `events`, each worth `step`.
        const double step = variance / total;
        const double events = total / step;
        below = total - step * gamma_quantile(events, -kSigmasFor95Percent);
        above = step * gamma_quantile(events + 1, kSigmasFor95Percent) - total;
    }
    const auto with_bias = [this](double noise) { return bias == 0 ? std::abs(noise) : std::hypot(noise, bias); };
    return {.estimate = rounded(total),
            .low = rounded(std::max(seen, total - with_bias(below))),
            .high = rounded((total + with_bias(above)) * (1 + lost_share))};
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

Estimate Tally::bounds(const Blindness& blindness) const {
    const Estimate result = estimate(blindness.lost_share);
    const double high_bytes = bytes() + kIntervalsUnseen * static_cast<double>(blindness.interval_bytes);
    const double unsampled_bytes = std::max(0.0, high_bytes - static_cast<double>(result.bytes.high));
    return with_room_for(result, unsampled_bytes + static_cast<double>(blindness.unseen_bytes));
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

Estimate Tally::estimate(double lost_share) const {
    if (samples_ == 0) return {};
    return {.bytes = bytes_.interval(sampled_bytes_, lost_share),
            .objects = objects_.interval(static_cast<double>(samples_), lost_share),
            .samples = samples_};
}

}  // namespace heapsnoop::analysis
