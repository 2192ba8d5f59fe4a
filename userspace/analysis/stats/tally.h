#pragma once

#include <cstdint>

namespace heapsnoop::analysis {

inline constexpr uint64_t kSmallestObjectBytes = 8;
/// HotSpot's, and the coarsest that the helper lets a JVM run at.
inline constexpr uint64_t kJvmIntervalBytes = 512 << 10;
/// With no sample, a Poisson count's 95% interval reaches this far.
inline constexpr double kIntervalsUnseen = 3.689;

/// An estimate and its 95% interval.
struct Interval {
    uint64_t estimate = 0;
    uint64_t low = 0;
    uint64_t high = 0;
};

struct Estimate {
    Interval bytes;
    Interval objects;
    uint64_t samples = 0;
};

/// With room in the upper bounds for that many more bytes, in objects of any size.
Estimate with_room_for(Estimate estimate, double more_bytes);

/// A fraction from 0 to 1, and its 95% interval.
struct Share {
    double estimate = 0;
    double low = 0;
    double high = 1;
};

/// What a tally may lack.
struct UnsampledBound {
    uint64_t interval_bytes = 0;  // a few of these can pass with no sample
    double lost_share = 0;        // the weight that went missing for each unit that is here
    uint64_t unseen_bytes = 0;    // allocated while the sampler was not looking; one tally may own them all
    uint64_t hidden_bytes = 0;    // the most that can have passed before threads were sampled as finely as was asked
};

/// What one sample adds to a tally. It stands for `weight_bytes`, which is at least its size, which is not 0.
struct Weighted {
    uint64_t size_bytes = 0;
    uint64_t weight_bytes = 0;
    uint8_t bias_percent = 0;
};

/// How coarse sampling was in effect. Thinning and --rate make it coarser than was asked for.
class Coarseness {
public:
    explicit Coarseness(uint64_t asked_bytes = 0) : asked_bytes_(asked_bytes) {}

    void add(const Weighted& sample) {
        const uint64_t gap_bytes = sample.weight_bytes - sample.size_bytes;
        if (gap_bytes > asked_bytes_) {
            add_coarse(gap_bytes);
        } else {
            run_samples_ = 0;
        }
    }
    /// The coarsest interval, unless so few samples had it that they can hide less. 0 is exact.
    uint64_t interval_bytes() const;

private:
    void add_coarse(uint64_t gap_bytes);

    uint64_t asked_bytes_;
    uint64_t widest_gap_bytes_ = asked_bytes_;
    double excess_bytes_ = 0;
    // Of the coarse samples that have just come in a row.
    uint64_t run_samples_ = 0;
    uint64_t run_gap_bytes_ = 0;  // the least
};

/// Sums over samples, from which follow the bytes and objects that they stand for, with their errors.
///
/// One variance covers sampling and any number of thinnings. With each sample's final weight w and its size s, the
/// estimate is E = sum of w, and V = sum of w (w - s). For objects, w / s and 1 take their places. E is treated as a
/// Poisson count of n = E^2 / V events, each worth V / E. With G(q, n) for the q quantile of the gamma distribution of
/// shape n:
///
///     low = (V / E) G(2.5%, n)        high = (V / E) G(97.5%, n + 1)
///
/// For many samples that is E +- 1.96 sqrt(V), and for few it is skewed upwards. These adjust the bounds:
/// - Bias does not average out, so it adds linearly to B. Each side grows from d to sqrt(d^2 + B^2).
/// - Hidden bytes widen the upper side in the same way.
/// - A lost sample has no row, so it changes no estimate. Upper bounds rise in proportion, though losses come in bursts
///   and one row may own them all.
/// - Large objects are missed whole, so the upper bound has room for a whole number of them.
/// - No lower bound is below what was sampled.
class Tally {
public:
    void add(const Weighted& sample) {
        const auto size = static_cast<double>(sample.size_bytes);
        const auto weight = static_cast<double>(sample.weight_bytes);
        bytes_.add(weight, size, sample.bias_percent);
        objects_.add(weight / size, 1, sample.bias_percent);
        sampled_bytes_ += size;
        ++samples_;
    }
    Tally& operator+=(const Tally& other) {
        bytes_.add(other.bytes_, 1);
        objects_.add(other.objects_, 1);
        sampled_bytes_ += other.sampled_bytes_;
        samples_ += other.samples_;
        return *this;
    }
    /// A row's tally is seldom in the cache, and may lie across two of its lines.
    void prefetch() const {
        __builtin_prefetch(&bytes_);
        __builtin_prefetch(&samples_);
    }
    /// Without `part`, whose samples must all be in this one.
    Tally without(const Tally& part) const;

    uint64_t samples() const { return samples_; }
    double bytes() const { return bytes_.total; }
    double objects() const { return objects_.total; }
    /// At which the average byte was sampled.
    uint64_t mean_interval_bytes() const;
    /// How far chance alone can take `bytes`, 19 times in 20.
    double noise_bytes() const;
    /// `lost_share` is the weight that went missing for each unit that is here. It raises the upper bounds.
    /// So does `hidden_bytes`, which may have passed unsampled.
    Estimate estimate(double lost_share = 0, double hidden_bytes = 0) const;
    /// How much of a recording's hidden bytes to allow for, if this had about that share of allocation meanwhile.
    double part_of_hidden(uint64_t hidden_bytes, double share) const;
    /// The same, with room in the upper bounds for small objects of which none was sampled.
    Estimate bounds(const UnsampledBound& unsampled) const;

private:
    struct Sum {
        double total = 0;
        double variance = 0;
        double bias = 0;

        void add(double weight, double own, uint8_t bias_percent) {
            total += weight;
            variance += weight * (weight - own);
            bias += weight * bias_percent * 0.01;
        }
        void add(const Sum& other, double sign) {
            total += sign * other.total;
            variance += sign * other.variance;
            bias += sign * other.bias;
        }
        Interval interval(double seen, double least_high, double hidden, double lost_share) const;
    };

    Sum bytes_;
    Sum objects_;
    double sampled_bytes_ = 0;
    uint64_t samples_ = 0;
};

inline Tally operator+(Tally left, const Tally& right) { return left += right; }

/// The share of `part` in two independent amounts. With nothing in either, its interval is 0 to 1.
Share share_of(const Interval& part, const Interval& rest);

/// The nearest whole number that a uint64_t can hold.
uint64_t rounded(double value);

}  // namespace heapsnoop::analysis
