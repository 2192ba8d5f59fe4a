#include "analysis/views/lifetimes.h"

#include <numeric>

namespace heapsnoop::analysis {
namespace {

using events::Space;

size_t bucket_of(std::span<const uint64_t> bounds, uint64_t value) {
    return std::ranges::lower_bound(bounds, value) - bounds.begin();
}

void add_buckets(std::span<double> sum, std::span<const double> more) {
    for (size_t index = 0; index < sum.size(); ++index) sum[index] += more[index];
}

size_t index_of(Space space) { return static_cast<size_t>(space); }

double bytes_of(const TrackedObject& object) { return static_cast<double>(object.weighted().weight_bytes); }

std::optional<Share> share_if_known(const Tally& part, const Tally& rest, const UnsampledBound& unsampled) {
    if (part.samples() == 0 && rest.samples() == 0) return {};
    return share_of(part.bounds(unsampled).bytes, rest.bounds(unsampled).bytes);
}

}  // namespace

std::optional<size_t> quantile_bucket(std::span<const double> histogram, double fraction) {
    const double wanted = fraction * std::accumulate(histogram.begin(), histogram.end(), 0.0);
    double sum = 0;
    for (size_t bucket = 0; bucket < histogram.size(); ++bucket) {
        sum += histogram[bucket];
        if (sum > 0 && sum >= wanted) return bucket;
    }
    return {};
}

Lifetimes::Row& Lifetimes::Row::operator+=(const Row& other) {
    for (const auto tally : {&Row::died_young, &Row::outside_tlab, &Row::promoted, &Row::others}) {
        this->*tally += other.*tally;
    }
    add_buckets(age_at_death, other.age_at_death);
    add_buckets(lifetime, other.lifetime);
    add_buckets(born, other.born);
    add_buckets(age_at_promotion, other.age_at_promotion);
    return *this;
}

Lifetimes::Row Lifetimes::row(size_t index) const {
    const auto gather = [index](const auto& columns, auto& buckets) {
        std::ranges::transform(columns, buckets.begin(), [index](const auto& column) { return column.get(index); });
    };
    Row row{.died_young = died_young_.get(index),
            .outside_tlab = outside_tlab_.get(index),
            .promoted = promoted_.get(index),
            .others = others_.get(index)};
    gather(age_at_death_, row.age_at_death);
    gather(lifetime_, row.lifetime);
    gather(born_, row.born);
    gather(age_at_promotion_, row.age_at_promotion);
    return row;
}

void Lifetimes::recalled(const events::Collection& collection) {
    if (ages_objects(collection)) aging_starts_ns_.push_back(collection.start_ns);
}

void Lifetimes::carried(const TrackedObject& object) {
    if (!object.is_selected(from_ns_)) return;
    flow_.born[index_of(object.space)] += bytes_of(object);
}

void Lifetimes::born(std::span<const Birth> births) {
    for (const Birth& birth : births) {
        const TrackedObject& object = birth.object;
        if (!object.is_selected(from_ns_)) continue;
        flow_.born[index_of(object.space)] += static_cast<double>(birth.weight_bytes);
        if (depth_ < Depth::kShares) continue;
        // Touching a row is slow, so the usual birth is left to be found by subtraction.
        if (!birth.in_tlab) outside_tlab_[object.row].add(birth.weighted());
        if (object.space != Space::kEden)
            born_[index_of(object.space)][object.row] += static_cast<double>(birth.weight_bytes);
    }
}

void Lifetimes::count_death(const TrackedObject& object) {
    if (!object.is_selected(from_ns_)) return;
    flow_.freed[index_of(object.space)] += bytes_of(object);
    if (depth_ < Depth::kShares || object.birth_space == Space::kUnknown) return;
    (object.is_promoted       ? promoted_
     : is_young(object.space) ? died_young_
                              : others_)[object.row]
        .add(object.weighted());
}

/// A sample may come before the event of a collection that preceded it, so ages go by time.
size_t Lifetimes::age_bucket(const TrackedObject& object) const {
    const size_t collections = aging_starts_ns_.size();
    size_t bucket = 0;
    while (kAgeBounds[bucket] < collections &&
           aging_starts_ns_[collections - 1 - kAgeBounds[bucket]] >= object.born_ns) {
        ++bucket;
    }
    return bucket;
}

[[gnu::flatten]] void Lifetimes::collected(const CollectionOutcome& outcome) {
    constexpr size_t kAhead = 16;
    const uint64_t now_ns = outcome.collection.start_ns;
    // The dead come roughly in order of birth, so most share the bucket of the one before.
    size_t bucket = 0;
    const auto lifetime_bucket = [now_ns, &bucket](const TrackedObject& object) {
        const uint64_t lifetime_ns = now_ns - std::min(now_ns, object.born_ns);
        if (lifetime_ns > kLifetimeBoundsNs[bucket] || (bucket != 0 && lifetime_ns <= kLifetimeBoundsNs[bucket - 1])) {
            bucket = bucket_of(kLifetimeBoundsNs, lifetime_ns);
        }
        return bucket;
    };
    for (size_t index = 0; index < outcome.dead.size(); ++index) {
        if (index + kAhead < outcome.dead.size()) {
            const uint32_t row = outcome.dead[index + kAhead].row;
            died_young_.get(row).prefetch();
            __builtin_prefetch(&age_at_death_[0].get(row));
            __builtin_prefetch(&lifetime_[bucket].get(row));
        }
        const TrackedObject& object = outcome.dead[index];
        if (!object.is_selected(from_ns_)) continue;
        count_death(object);
        lifetime_[lifetime_bucket(object)][object.row] += bytes_of(object);
        if (!outcome.is_off_heap) age_at_death_[age_bucket(object)][object.row] += bytes_of(object);
    }
    for (const Moved& move : outcome.moved) {
        const TrackedObject& object = move.object;
        if (!object.is_selected(from_ns_)) continue;
        flow_.moved[index_of(move.from)][index_of(object.space)] += bytes_of(object);
        if (move.is_promotion() && !outcome.collection.forced) {
            age_at_promotion_[age_bucket(object)][object.row] += bytes_of(object);
        }
    }
    if (ages_objects(outcome.collection)) aging_starts_ns_.push_back(now_ns);
}

LifetimeTable::LifetimeTable(const Profile& profile) : profile_(profile) {
    profile.for_each_live([&](const TrackedObject& object, Evidence evidence) {
        if (!object.is_selected(profile.selection().from_ns)) return;
        if (evidence == Evidence::kUnexamined || object.birth_space == Space::kUnknown) return;
        (object.is_promoted ? alive_promoted_ : alive_others_)[object.row].add(object.weighted());
    });
}

Lifetimes::Row LifetimeTable::parts_of(size_t row) const {
    Lifetimes::Row parts = profile_.kept<Lifetimes>().row(row);
    parts.promoted += alive_promoted_.get(row);
    parts.others += alive_others_.get(row);
    const double elsewhere = std::accumulate(parts.born.begin(), parts.born.end(), 0.0);
    parts.born[index_of(Space::kEden)] = profile_.rows()[row].allocated.bytes() - elsewhere;
    return parts;
}

LifetimeSummary LifetimeTable::summarize(const Profile::Row& totals, const Lifetimes::Row& parts) const {
    const UnsampledBound live = profile_.unsampled_live();
    const bool knows_tlabs =
        !profile_.history().is_off_heap && profile_.history().start.has(events::Feature::kThreadCounters);
    return {knows_tlabs ? share_if_known(totals.allocated.without(parts.outside_tlab), parts.outside_tlab,
                                         profile_.unsampled_allocation())
                        : std::nullopt,
            share_if_known(parts.died_young, parts.promoted + parts.others, live),
            share_if_known(parts.promoted, parts.died_young + parts.others, live),
            totals.freed.estimate(live.lost_share), parts};
}

LifetimeSummary LifetimeTable::of(size_t row) const { return summarize(profile_.rows()[row], parts_of(row)); }

LifetimeSummary LifetimeTable::total() const {
    Profile::Row totals;
    Lifetimes::Row parts;
    for (size_t index = 0; const Profile::Row& row : profile_.rows()) {
        parts += parts_of(index++);
        totals.allocated += row.allocated;
        totals.freed += row.freed;
    }
    return summarize(totals, parts);
}

constinit const View View::kLifetimes{
    .word = "lifetimes",
    .rows =
        [](const Profile& profile, const Survivors& survivors) {
            return ViewRows{View::kAlloc.rows(profile, survivors).rows, LifetimeTable(profile)};
        },
    .counts_allocations = true,
};

}  // namespace heapsnoop::analysis
