#include "analysis/leaks/backlog.h"

#include "analysis/rows/selection.h"

namespace heapsnoop::analysis {
namespace {

/// A site's objects in the order in which a queue would take them.
struct Cohorts {
    Tally gone;        // by the interim collection
    Tally taken;       // between that and the end
    Tally waiting;     // at both
    Tally newer;       // born after it, and alive
    Tally overtaking;  // dead while older ones lived
    uint64_t last_gone_ns = 0;
    uint64_t first_taken_ns = kForever;

    Cohorts(const SiteHistory& site, const events::Collection& interim) {
        for (const TrackedObject& object : site.survivors)
            (object.born_ns <= interim.old_horizon_ns ? waiting : newer).add(object.weighted());
        for (const Departed& object : site.departed) {
            const Weighted weighted{object.size_bytes, std::max(object.weight_bytes, object.size_bytes)};
            // A concurrent cycle may report its dead after its last pause.
            const bool is_gone = object.born_ns + object.lifetime_ns <= interim.start_ns ||
                                 object.born_ns + object.least_lifetime_ns < interim.old_horizon_ns;
            if (object.born_ns > site.survivors.front().born_ns || (is_gone && taken.samples() != 0)) {
                overtaking.add(weighted);
            } else if (is_gone) {
                gone.add(weighted);
                last_gone_ns = object.born_ns;
            } else {
                taken.add(weighted);
                first_taken_ns = std::min(first_taken_ns, object.born_ns);
            }
        }
    }

    /// A batch would have lost all that it held or nothing, and a window that is still filling nothing at first.
    bool are_a_queue() const {
        constexpr uint64_t kLeastSamples = 3;
        return std::min({gone.samples(), taken.samples(), waiting.samples()}) >= kLeastSamples &&
               (waiting + newer).samples() >= kLeastLeakSamples && overtaking.bytes() <= (waiting + newer).bytes() / 10;
    }

    /// By a one-sided test at 95%.
    bool have_grown() const { return newer.bytes() - taken.bytes() > 1.645 / 1.96 * (newer + taken).noise_bytes(); }
};

double in_seconds(uint64_t span_ns) { return static_cast<double>(span_ns) / 1e9; }

}  // namespace

std::optional<Growth> find_backlog(const SiteHistory& site, const events::Collection& interim,
                                   double heap_bytes_per_s) {
    const Cohorts cohorts(site, interim);
    if (!cohorts.are_a_queue() || !cohorts.have_grown() || interim.start_ns >= site.to_ns) return {};

    // By how many seconds a second the wait grows, if the head of the queue was born at that time.
    const auto lag_from = [&](uint64_t head_ns) {
        return 1 - in_seconds(site.survivors.front().born_ns - head_ns) / in_seconds(site.to_ns - interim.start_ns);
    };
    // It lies between the last sample that died and the first that did not, so this is a bound.
    if (lag_from(cohorts.last_gone_ns) < 0.2) return {};
    const double lag = lag_from(cohorts.first_taken_ns);

    const Tally queued = cohorts.taken + cohorts.waiting + cohorts.newer;
    const uint64_t span_ns = site.to_ns - cohorts.last_gone_ns;
    const auto rate = [&](uint64_t bytes) { return rounded(lag * static_cast<double>(bytes) / in_seconds(span_ns)); };
    const auto [estimate, low, high] = queued.estimate().bytes;
    // A window that drops a bucket at a time also ages for a while, but never gains more than one bucket.
    const double heap_bytes = heap_bytes_per_s * in_seconds(site.to_ns - site.from_ns);
    const uint64_t least_bytes = std::max(site.least_bytes, cohorts.taken.estimate().bytes.high);
    if (heap_bytes < static_cast<double>(least_bytes) || heap_bytes_per_s < static_cast<double>(rate(estimate)) / 2)
        return {};

    Growth growth = mean_growth(site, Doubt::kNone);
    growth.bytes_per_s = {rate(estimate), rate(low), rate(high)};
    growth.falls_behind = true;
    return growth;
}

}  // namespace heapsnoop::analysis
