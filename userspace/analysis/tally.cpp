#include "analysis/tally.h"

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

}  // namespace

uint64_t rounded(double value) {
    if (!(value > 0)) return 0;
    return value < 0x1p64 ? static_cast<uint64_t>(std::round(value)) : std::numeric_limits<uint64_t>::max();
}

void Tally::Sum::add(const Sum& other) {
    total += other.total;
    variance += other.variance;
    bias += other.bias;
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
    return {.estimate = rounded(total),
            .low = rounded(std::max(seen, total - std::hypot(below, bias))),
            .high = rounded((total + std::hypot(above, bias)) * (1 + lost_share))};
}

Tally& Tally::operator+=(const Tally& other) {
    bytes_.add(other.bytes_);
    objects_.add(other.objects_);
    sampled_bytes_ += other.sampled_bytes_;
    samples_ += other.samples_;
    return *this;
}

Estimate Tally::estimate(double lost_share) const {
    return {.bytes = bytes_.interval(sampled_bytes_, lost_share),
            .objects = objects_.interval(static_cast<double>(samples_), lost_share),
            .samples = samples_};
}

}  // namespace heapsnoop::analysis
