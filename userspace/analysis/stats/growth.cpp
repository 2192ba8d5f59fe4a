#include "analysis/stats/growth.h"

#include <array>
#include <numeric>
#include <ranges>
#include <utility>
#include <vector>

namespace heapsnoop::analysis {
namespace {

// The growth must span 1/N of the range.
constexpr uint64_t kLeakSpanDivisor = 8;
constexpr uint64_t kSuspectSpanDivisor = 20;

/// What the survivors, and the dead that were around for long enough to pass for such, weigh by time of birth.
struct Quarters {
    std::array<Tally, 4> alive;
    std::array<double, 4> dead{};
    double dead_before = 0;
    Tally all_alive;

    Quarters(const SiteHistory& site, std::span<const TrackedObject> survivors) {
        const uint64_t since_ns = survivors.front().born_ns;
        const uint64_t quarter_ns = (site.to_ns - since_ns) / 4 + 1;
        for (const TrackedObject& object : survivors)
            alive[(object.born_ns - since_ns) / quarter_ns].add(object.weighted());
        for (const Tally& tally : alive) all_alive += tally;
        for (const Departed& object : site.departed) {
            if (object.lifetime_ns < quarter_ns || object.born_ns > site.to_ns) continue;
            (object.born_ns < since_ns ? dead_before : dead[(object.born_ns - since_ns) / quarter_ns]) +=
                static_cast<double>(object.weight_bytes);
        }
    }

    double survival(size_t quarter) const {
        return alive[quarter].bytes() / std::max(1.0, alive[quarter].bytes() + dead[quarter]);
    }
};

/// How surely `part` is under some fraction of `whole`.
enum class Deficit : uint8_t { kNone, kPossible, kCertain };

Deficit deficit(const Tally& part, const Tally& whole, double fraction) {
    if (part.bytes() >= fraction * whole.bytes()) return Deficit::kNone;
    const UnsampledBound unsampled{rounded(whole.bytes() / static_cast<double>(whole.samples()))};
    const Share share = share_of(part.bounds(unsampled).bytes, whole.estimate().bytes);
    return share.high < fraction / (1 + fraction) ? Deficit::kCertain : Deficit::kPossible;
}

/// A cache that is filling up keeps less and less of late.
Deficit levelling(const Quarters& quarters) {
    return deficit(quarters.alive[3], quarters.alive[1] + quarters.alive[2], 0.2);
}

/// Under turnover, the earlier an object was born the less likely it is to be alive. The last quarter is left out,
/// because it also holds what is merely in flight.
Deficit turnover(const Quarters& quarters) {
    Deficit worst = Deficit::kNone;
    for (const size_t early : {0, 1}) {
        if (quarters.survival(early) >= 0.8 * quarters.survival(2)) continue;
        worst = std::max(worst, deficit(quarters.alive[early], quarters.alive[2], 0.8));
    }
    // Where next to nothing outlives a quarter, the third says little.
    const Tally first_half = quarters.alive[0] + quarters.alive[1];
    if (quarters.dead[0] + quarters.dead[1] > first_half.bytes()) {
        worst = std::max(worst, deficit(first_half, quarters.alive[2] + quarters.alive[3], 0.25));
    }
    return worst;
}

/// The largest wait between two births, and the index of the birth that ended it.
std::pair<uint64_t, size_t> longest_gap(std::span<const TrackedObject> survivors) {
    std::pair<uint64_t, size_t> longest;
    for (size_t index = 1; index < survivors.size(); ++index) {
        longest = std::max(longest, {survivors[index].born_ns - survivors[index - 1].born_ns, index});
    }
    return longest;
}

Interval per_second(const Interval& bytes, uint64_t span_ns) {
    const auto scale = [&](uint64_t value) {
        return rounded(static_cast<double>(value) * 1e9 / static_cast<double>(span_ns));
    };
    return {scale(bytes.estimate), scale(bytes.low), scale(bytes.high)};
}

/// A cache that filled early, or data in flight, can swell an outer quarter. That one is left out, unless the
/// growth was already speeding up towards it.
Interval steady_rate(const Quarters& quarters, uint64_t span_ns) {
    Tally steady = quarters.alive[1] + quarters.alive[2];
    const double swollen_bytes = 0.6 * steady.bytes();
    uint64_t count = 2;
    const bool speeds_up = static_cast<double>(quarters.alive[2].estimate().bytes.low) > quarters.alive[1].bytes();
    for (const size_t outer : {0, 3}) {
        if (!(speeds_up && outer == 3) && swollen_bytes > 0 &&
            static_cast<double>(quarters.alive[outer].estimate().bytes.low) > swollen_bytes)
            continue;
        steady += quarters.alive[outer];
        ++count;
    }
    return per_second(steady.estimate().bytes, std::max<uint64_t>(1, span_ns / 4 * count));
}

Tally tally_of(std::span<const TrackedObject> objects) {
    Tally tally;
    for (const TrackedObject& object : objects) tally.add(object.weighted());
    return tally;
}

/// A few objects are enough if they are so large that all are sampled.
bool is_enough(const Tally& tally, const SiteHistory& site) {
    return tally.samples() >= kLeastLeakSamples ? tally.bytes() >= kLeastLeakBytes
                                                : tally.estimate().bytes.low >= site.least_bytes;
}

uint64_t mean_period_ns(const Tally& tally, uint64_t span_ns) {
    return 1 + rounded(static_cast<double>(span_ns) / tally.objects());
}

/// The oldest survivor of a queue or an expiring cache is just where the deaths have got to. A leak that is a small
/// part of a site's allocation has as many deaths after that point, in proportion.
bool follows_deaths(const SiteHistory& site, const Quarters& quarters, uint64_t span_ns) {
    const uint64_t range_ns = site.to_ns - site.from_ns;
    const double dead_share = quarters.dead[0] / std::max(1.0, quarters.dead[0] + quarters.alive[0].bytes());
    const bool begins_late = span_ns < range_ns - range_ns / 4;
    // By chance, one leak in 1,000 lets that many survivors' worth die before its first.
    constexpr double kMostSamplesMissed = 7;
    const double sample_bytes = quarters.all_alive.bytes() / static_cast<double>(quarters.all_alive.samples());
    const bool lacks_earlier = quarters.dead_before * (1 - dead_share) > kMostSamplesMissed * sample_bytes;
    return quarters.dead_before > quarters.all_alive.bytes() / 10 && (begins_late || dead_share < 0.5 || lacks_earlier);
}

std::optional<Growth> accumulation(const SiteHistory& site, std::span<const TrackedObject> survivors) {
    if (survivors.size() < kLeastSuspectSamples) return {};
    const uint64_t range_ns = site.to_ns - site.from_ns;
    const uint64_t span_ns = site.to_ns - survivors.front().born_ns;
    if (span_ns <= range_ns / kSuspectSpanDivisor) return {};
    const uint64_t quiet_ns = site.to_ns - survivors.back().born_ns;
    if (quiet_ns > span_ns / 10 && quiet_ns / 2 > longest_gap(survivors).first) return {};

    const Quarters quarters(site, survivors);
    if (quarters.all_alive.bytes() < kLeastLeakBytes) return {};
    if (follows_deaths(site, quarters, span_ns)) return {};

    const Deficit worst = std::max(levelling(quarters), turnover(quarters));
    if (worst == Deficit::kCertain) return {};
    // What is kept at the start and again at the end, with nothing between, is not growing.
    const Tally middle = quarters.alive[1] + quarters.alive[2];
    if (middle.samples() < 2) return {};

    const bool is_sparse = survivors.size() < kLeastLeakSamples || middle.samples() < kLeastLeakSamples / 3;
    const Doubt doubt =
        is_sparse                               ? Doubt::kFewSamples
        : span_ns < range_ns / kLeakSpanDivisor ? Doubt::kRecent
        : worst == Deficit::kPossible || quarters.alive[1].samples() == 0 || quarters.alive[2].samples() == 0
            ? Doubt::kUneven
            : Doubt::kNone;
    Growth growth{doubt, steady_rate(quarters, span_ns), survivors.front().born_ns, survivors.back().born_ns,
                  mean_period_ns(quarters.all_alive, span_ns)};
    const double first_half_bytes = (quarters.alive[0] + quarters.alive[1]).bytes();
    growth.is_nearly_even = doubt == Doubt::kUneven && levelling(quarters) == Deficit::kNone &&
                            std::ranges::all_of(quarters.alive, &Tally::samples) &&
                            first_half_bytes >= 0.35 * quarters.all_alive.bytes();
    return growth;
}

/// A job that keeps something each time it runs leaves whole quarters without a survivor.
std::optional<Growth> stepping(const SiteHistory& site) {
    const std::span<const TrackedObject> survivors = site.survivors;
    const uint64_t since_ns = survivors.front().born_ns, span_ns = site.to_ns - since_ns;
    const uint64_t range_ns = site.to_ns - site.from_ns;
    if (span_ns < range_ns / kLeakSpanDivisor) return {};
    std::vector<Tally> steps(1);
    uint64_t last_step_ns = since_ns, pauses_ns = 0;
    for (uint64_t previous_ns = since_ns; const TrackedObject& object : survivors) {
        if (const uint64_t gap_ns = object.born_ns - std::exchange(previous_ns, object.born_ns);
            gap_ns > span_ns / 12) {
            steps.emplace_back();
            last_step_ns = object.born_ns;
            pauses_ns += gap_ns;
        }
        steps.back().add(object.weighted());
    }
    if (steps.size() < 2 || pauses_ns < (survivors.back().born_ns - since_ns) / 2) return {};

    const uint64_t period_ns = (last_step_ns - since_ns) / (steps.size() - 1);
    const bool is_overdue = site.to_ns - survivors.back().born_ns > longest_gap(survivors).first / 4 * 5;
    const Quarters quarters(site, survivors);
    if (is_overdue || !is_enough(quarters.all_alive, site) || follows_deaths(site, quarters, span_ns)) return {};
    if (turnover(quarters) != Deficit::kNone) return {};
    // The first step may be what was loaded at the start, and a cache that fills takes ever smaller ones.
    const Tally later = quarters.all_alive.without(steps.front());
    const auto count = static_cast<double>(steps.size() - 1);
    const double usual_bytes = steps.size() == 2 ? steps.front().bytes() : later.bytes() / count;
    const auto is_usual = [&](const Tally& step) { return step.bytes() >= 0.4 * usual_bytes; };
    // The last may still be under way.
    const bool is_cut_off = steps.size() > 3 && site.to_ns - survivors.back().born_ns < span_ns / 12;
    if (!is_usual(steps[steps.size() - (is_cut_off ? 2 : 1)]) || !is_enough(later, site)) return {};
    return Growth{steps.size() == 2 ? Doubt::kFewSteps : Doubt::kNone,
                  per_second(later.estimate().bytes, last_step_ns - since_ns), since_ns, survivors.back().born_ns,
                  period_ns};
}

/// Whether the array has filled at three quarters of that rate or more, from a reading in the last two fifths of the
/// range to its end. Its birth cannot stand in for that reading, since a hash table looks full from then on. It must
/// still have held what it took over from the one before.
bool keeps_filling(const SiteHistory& site, const TrackedObject& array, uint64_t earlier_bytes, uint64_t bytes_per_s) {
    const uint64_t range_ns = site.to_ns - site.from_ns;
    Fill first{}, last{};
    for (const Fill& fill : site.fills) {
        if (fill.born_ns != array.born_ns || fill.size_bytes != array.size_bytes) continue;
        if (fill.time_ns <= site.to_ns - range_ns / 8) first = fill;
        last = fill;
    }
    const double expected_bytes =
        static_cast<double>(bytes_per_s) * static_cast<double>(last.time_ns - first.time_ns) / 1e9;
    return first.time_ns >= site.to_ns - range_ns / 5 * 2 && last.time_ns >= site.to_ns &&
           first.used_bytes >= earlier_bytes - earlier_bytes / 16 &&
           static_cast<double>(last.used_bytes) - static_cast<double>(first.used_bytes) >= 0.75 * expected_bytes;
}

/// An array that is replaced by ever larger ones, as in a StringBuilder, leaves one survivor however much it leaks.
std::optional<Growth> resizing(const SiteHistory& site) {
    const TrackedObject& array = *std::ranges::max_element(site.survivors, {}, &TrackedObject::size_bytes);
    if (array.size_bytes < kLeastLeakBytes) return {};
    std::vector<Departed> steps{{array.born_ns, 0, array.size_bytes}};  // latest first
    for (const Departed& object : std::views::reverse(site.departed)) {
        if (object.size_bytes > array.size_bytes / 5 * 4) return {};
        const uint64_t next_bytes = steps.back().size_bytes;
        const bool is_step = object.size_bytes <= next_bytes / 5 * 4 && object.size_bytes >= next_bytes / 3;
        if (is_step && object.born_ns < steps.back().born_ns) steps.push_back(object);
    }
    if (steps.size() < 3) return {};

    const uint64_t range_ns = site.to_ns - site.from_ns;
    const uint64_t step_ns = array.born_ns - steps[1].born_ns;
    const uint64_t quiet_ns = site.to_ns - array.born_ns;
    const double factor = static_cast<double>(array.size_bytes) / static_cast<double>(steps[1].size_bytes);
    const bool is_overdue = static_cast<double>(quiet_ns) > 1.2 * factor * static_cast<double>(step_ns);
    const uint64_t span_ns = array.born_ns - steps.back().born_ns;
    if (is_overdue || span_ns < range_ns / kLeakSpanDivisor) return {};
    // Each array is made when the one before is full.
    const uint64_t filled_bytes = steps[1].size_bytes - steps[2].size_bytes;
    Interval rate =
        per_second({filled_bytes, filled_bytes, array.size_bytes - steps[1].size_bytes + filled_bytes}, step_ns);
    const bool goes_on = quiet_ns < range_ns / 4 || keeps_filling(site, array, steps[1].size_bytes, rate.estimate);
    // The site's other arrays of about that size and age have probably grown alike.
    Tally alike;
    for (const TrackedObject& other : site.survivors) {
        if (other.size_bytes >= steps[1].size_bytes && other.born_ns >= steps[1].born_ns) alike.add(other.weighted());
    }
    rate.estimate = rounded(static_cast<double>(rate.estimate) * alike.objects());
    rate.high = std::max(rate.estimate, rate.high * alike.estimate().objects.high);
    return Growth{goes_on ? Doubt::kNone : Doubt::kResized, rate, steps.back().born_ns, array.born_ns};
}

/// Objects lived as long early in the range as the survivors have now. In a queue that falls behind they wait longer
/// and longer.
bool is_level(const SiteHistory& site, double alive_bytes) {
    const uint64_t age_ns = site.to_ns - site.survivors[site.survivors.size() / 10].born_ns;
    const uint64_t early_ns = site.from_ns + (site.to_ns - site.from_ns) / 5 * 3;
    double as_old_bytes = 0;
    for (const Departed& object : site.departed) {
        if (object.least_lifetime_ns >= age_ns / 5 * 4 && object.born_ns + age_ns / 5 * 4 <= early_ns)
            as_old_bytes += static_cast<double>(object.weight_bytes);
    }
    return as_old_bytes >= alive_bytes / 4;
}

}  // namespace

std::optional<Growth> find_growth(const SiteHistory& site) {
    if (site.survivors.empty()) return {};
    std::optional<Growth> best = accumulation(site, site.survivors);
    const auto consider = [&best](const std::optional<Growth>& other) {
        if (other && (!best || other->doubt < best->doubt)) best = other;
    };
    // A leak may begin long after the site has kept something else.
    if (const auto [gap_ns, next] = longest_gap(site.survivors); gap_ns > (site.to_ns - site.from_ns) / 5) {
        const std::optional<Growth> later = accumulation(site, site.survivors.subspan(next));
        if (later && later->doubt == Doubt::kNone) consider(later);
    }
    consider(resizing(site));
    // Where both hold, the steps give the better rate.
    const std::optional<Growth> steps = stepping(site);
    const bool is_dense = site.survivors.size() >= 3 * kLeastLeakSamples;
    if (steps && steps->doubt == Doubt::kNone && is_dense) return steps;
    consider(steps);
    return best;
}

bool is_in_flight(const SiteHistory& site) {
    return site.to_ns - site.survivors.front().born_ns <= (site.to_ns - site.from_ns) / kSuspectSpanDivisor;
}

Growth mean_growth(const SiteHistory& site, Doubt doubt) {
    const uint64_t since_ns = site.survivors.front().born_ns, until_ns = site.survivors.back().born_ns;
    const uint64_t range_ns = site.to_ns - site.from_ns;
    const uint64_t span_ns = std::max({until_ns - since_ns, range_ns / kSuspectSpanDivisor, uint64_t{1}});
    const Tally alive = tally_of(site.survivors);
    return {doubt,
            per_second(alive.estimate().bytes, span_ns),
            since_ns,
            until_ns,
            mean_period_ns(alive, span_ns),
            until_ns > site.from_ns + range_ns / 2};
}

std::optional<Growth> find_remainder(const SiteHistory& site) {
    const Tally alive = tally_of(site.survivors);
    const bool is_much = alive.bytes() >= kMuchBytes;
    if (!is_much && (!is_enough(alive, site) || is_in_flight(site))) return {};
    const Growth stopped = mean_growth(site, Doubt::kStopped);
    const Quarters quarters(site, site.survivors);
    const double dead_bytes = std::accumulate(quarters.dead.begin(), quarters.dead.end(), quarters.dead_before);
    if (is_in_flight(site) || (dead_bytes > alive.bytes() / 10 && stopped.lasts_past_half)) {
        if (is_level(site, alive.bytes())) return {};
        return mean_growth(site, Doubt::kBacklog);
    }
    return is_much || stopped.lasts_past_half ? std::optional(stopped) : std::nullopt;
}

}  // namespace heapsnoop::analysis
