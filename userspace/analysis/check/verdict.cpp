#include "analysis/check/verdict.h"

#include "analysis/leaks/survivor_interval.h"
#include "analysis/outside/outside_growth.h"
#include "analysis/views/lifetimes.h"

namespace heapsnoop::analysis {
namespace {

using Obstacle = Verdict::Obstacle;
using Result = Verdict::Result;

/// With fewer, a leak could be a tenth of all allocation and go unseen.
constexpr uint64_t kSamplesToRuleOutLeaks = 10 * kLeastLeakSamples;
/// A recording goes on for a moment after the collection of its own --gc.
constexpr uint64_t kLongestTailNs = 1'000'000'000;
constexpr double kLargestTailShare = 0.1;

Result compare(const Rule& rule, double low, double high) {
    const auto outcome = [](bool surely, bool surely_not) {
        return surely ? Result::kPass : surely_not ? Result::kFail : Result::kUndecided;
    };
    const double limit = rule.limit;
    switch (rule.relation) {
        case Rule::Relation::kBelow:
            return outcome(high < limit, low >= limit);
        case Rule::Relation::kAtMost:
            return outcome(high <= limit, low > limit);
        case Rule::Relation::kEqual:
            return outcome(low == limit && high == limit, limit < low || limit > high);
        case Rule::Relation::kAtLeast:
            return outcome(low >= limit, high < limit);
        case Rule::Relation::kAbove:
            return outcome(low > limit, high <= limit);
    }
    return Result::kUndecided;
}

Verdict on_interval(const Rule& rule, double estimate, double low, double high) {
    const Result result = compare(rule, low, high);
    return {result, result == Result::kUndecided ? Obstacle::kFewSamples : Obstacle::kNone,
            Verdict::Figure{estimate, low, high}};
}

/// The amount is at least `least`, and at most `most` and what was lost or unseen: one subject may own all of that.
Verdict on_amount(const Rule& rule, const Estimate& least, const Estimate& most, uint64_t lost_bytes,
                  uint64_t unseen_bytes) {
    const auto of = [&](const Estimate& estimate) { return rule.is_about_bytes() ? estimate.bytes : estimate.objects; };
    const auto low = static_cast<double>(of(least).low);
    const auto high = static_cast<double>(of(most).high);
    const Estimate widest = with_room_for(most, static_cast<double>(lost_bytes) + static_cast<double>(unseen_bytes));
    Verdict verdict =
        on_interval(rule, static_cast<double>(of(least).estimate), low, static_cast<double>(of(widest).high));
    if (verdict.result != compare(rule, low, high)) {
        verdict.obstacle = unseen_bytes > lost_bytes ? Obstacle::kUnseen : Obstacle::kLoss;
    }
    return verdict;
}

/// What can have passed before the threads' first samples, as far as the JVM's own count bounds it.
uint64_t unsampled_bytes(const Profile& profile, const UnsampledBound& unsampled) {
    const bool is_counted = profile.begin_ns() < profile.history().first_collection_ns;
    return std::max(unsampled.unseen_bytes, is_counted ? unsampled.hidden_bytes : 0);
}

Tally tally_allocated(const Profile& profile) {
    Tally allocated;
    for (const Profile::Row& row : profile.rows()) allocated += row.allocated;
    return allocated;
}

Tally tally_live(const Profile& profile, const auto& counts) {
    Tally live;
    profile.for_each_live([&](const TrackedObject& object, Evidence) {
        if (counts(object)) live.add(object.weighted());
    });
    return live;
}

/// --gc marks the moment that the user asks about, so what is allocated after it does not count. But any other
/// command on the same JVM can force a collection too, at any time.
bool ends_with_forced_gc(const Profile& profile) {
    const auto& basis = profile.history().young_basis;
    if (!basis || !basis->forced || basis->start_ns <= profile.selection().from_ns) return false;
    const uint64_t over_ns = basis->start_ns + basis->pause_ns;
    const Tally tail = tally_live(profile, [&](const TrackedObject& object) { return object.born_ns > over_ns; });
    return tail.samples() == 0 || (profile.end_ns() <= over_ns + kLongestTailNs &&
                                   tail.bytes() <= kLargestTailShare * profile.history().allocated.bytes());
}

uint64_t all_lost_bytes(const Profile& profile) {
    return profile.history().quality.lost_bytes + profile.history().quality.lost_live_bytes;
}

Verdict on_live(const Rule& rule, const Profile& profile) {
    const bool is_final = ends_with_forced_gc(profile);
    Tally confirmed;
    Tally possible;
    profile.for_each_live([&](const TrackedObject& object, Evidence evidence) {
        if (!object.is_selected(profile.selection().from_ns)) return;
        if (evidence == Evidence::kConfirmed) confirmed.add(object.weighted());
        if (evidence != Evidence::kUnexamined || !is_final) possible.add(object.weighted());
    });
    const UnsampledBound unsampled = profile.unsampled_live();
    Verdict verdict = on_amount(rule, confirmed.estimate(), possible.bounds({unsampled.interval_bytes}),
                                all_lost_bytes(profile), unsampled_bytes(profile, unsampled));
    if (verdict.obstacle == Obstacle::kFewSamples && possible.samples() != confirmed.samples()) {
        verdict.obstacle = Obstacle::kUnconfirmed;
    }
    return verdict;
}

Verdict on_share(const Rule& rule, const Profile& profile, const Tally& allocated) {
    if (allocated.samples() == 0) return {.obstacle = Obstacle::kNoSamples};
    const LifetimeSummary summary = LifetimeTable(profile).total();
    const std::optional<Share>& share = rule.metric == Rule::Metric::kTlabShare ? summary.in_tlab : summary.promoted;
    if (share) return on_interval(rule, share->estimate, share->low, share->high);
    const bool is_tlab_share = rule.metric == Rule::Metric::kTlabShare;
    if (!profile.history().start.has(is_tlab_share ? events::Feature::kThreadCounters : events::Feature::kSpaces))
        return {.obstacle = Obstacle::kFeatureOff};
    const bool has_spaces = summary.parts.born[static_cast<size_t>(events::Space::kUnknown)] == 0;
    return {.obstacle = has_spaces ? Obstacle::kUnconfirmed : Obstacle::kNoGenerations};
}

Obstacle obstacle_to_no_leaks(const LeakFindings& found, const Profile& profile) {
    const History& history = profile.history();
    if (history.start.liveness != events::Liveness::kTracked) return Obstacle::kLiveOff;
    if (!found.findings.empty()) return Obstacle::kSuspects;
    // A name that is misspelt would pass for ever.
    if (profile.selection().has_patterns() && profile.rows().empty() && history.start.interval_bytes != 0)
        return Obstacle::kNoSamples;
    if (!is_examined_to_its_end(profile)) return Obstacle::kUnconfirmed;
    if (found.has_unexplained_growth) return Obstacle::kHeapGrew;
    // Off the heap, a total that is counted at every call rules out what the samples are too few or too coarse for.
    if (history.is_off_heap && found.heap && found.heap->is_level_off_heap()) return Obstacle::kNone;
    if (history.is_off_heap && least_leak_bytes(profile.unsampled_live()) > kMuchBytes) return Obstacle::kCoarse;
    const UnsampledBound unsampled = profile.unsampled_live();
    if (static_cast<double>(unsampled.unseen_bytes) > history.allocated.bytes() / 10) return Obstacle::kUnseen;
    if (history.start.interval_bytes != 0 && history.allocated.samples() < kSamplesToRuleOutLeaks &&
        !found.has_kept_nothing)
        return Obstacle::kFewSamples;
    if (static_cast<double>(all_lost_bytes(profile)) > history.allocated.bytes() / 10) return Obstacle::kLoss;
    // The daemon's survivors may be about as fine as those of `record`, however coarse the rest is.
    if (static_cast<double>(least_leak_bytes(unsampled_survivors(profile))) <= kMuchBytes / 2) return Obstacle::kNone;
    const double tolerable_bytes = std::max(kMuchBytes, static_cast<double>(history.start.heap_max_bytes) / 32);
    return static_cast<double>(least_leak_bytes(unsampled)) > tolerable_bytes ? Obstacle::kCoarse : Obstacle::kNone;
}

Verdict on_leaks(const Profile& profile) {
    LeakFindings found = profile.kept<Leaks>().find(profile);
    Verdict verdict = decide_on(found, profile);
    verdict.leaks = std::move(found);
    return verdict;
}

Verdict on_metric(const Rule& rule, const Profile& profile, const Tally& allocated) {
    using enum Rule::Metric;
    if (rule.metric == kAllocatedBytes || rule.metric == kAllocatedObjects) {
        const UnsampledBound unsampled = profile.unsampled_allocation();
        const Estimate estimate = allocated.bounds({unsampled.interval_bytes});
        return on_amount(rule, estimate, estimate, profile.history().quality.lost_bytes,
                         unsampled_bytes(profile, unsampled));
    }
    if (rule.metric != kTlabShare && profile.history().start.liveness != events::Liveness::kTracked) {
        return {.obstacle = Obstacle::kLiveOff};
    }
    if (rule.is_share()) return on_share(rule, profile, allocated);
    return rule.metric == kLeaks ? on_leaks(profile) : on_live(rule, profile);
}

}  // namespace

bool is_examined_to_its_end(const Profile& profile) {
    const uint64_t from_ns = std::min(profile.selection().from_ns, profile.end_ns());
    const auto& basis = profile.history().young_basis;
    if (ends_with_forced_gc(profile)) return true;
    if (!basis || basis->young_horizon_ns < profile.end_ns() - (profile.end_ns() - from_ns) / 5) return false;
    // A program that was idle at first can do most of its work in that last fifth.
    const Tally unexamined = tally_live(
        profile, [&](const TrackedObject& object) { return object.is_selected(basis->young_horizon_ns + 1); });
    return static_cast<double>(unexamined.estimate().bytes.low) <= tally_allocated(profile).bytes() / 4;
}

Verdict decide(const Rule& rule, const Profile& profile) {
    const Tally allocated = tally_allocated(profile);
    Verdict verdict = on_metric(rule, profile, allocated);
    verdict.samples = allocated.samples();
    const bool lacks_samples = verdict.obstacle == Obstacle::kFewSamples || verdict.obstacle == Obstacle::kNoSamples;
    if (lacks_samples && static_cast<double>(profile.unsampled_allocation().unseen_bytes) > allocated.bytes()) {
        verdict.obstacle = Obstacle::kUnseen;
    }
    const bool is_upper_bound = rule.relation <= Rule::Relation::kEqual;
    if (profile.history().is_off_heap && verdict.result == Result::kPass && is_upper_bound &&
        std::ranges::any_of(outside_findings_against(profile), &OutsideFinding::is_native)) {
        verdict.result = Result::kUndecided;
        verdict.obstacle = Obstacle::kHeapGrew;
    }
    return verdict;
}

Verdict decide_on(const LeakFindings& found, const Profile& profile) {
    if (!found.findings.empty() && found.findings.front().doubt == Doubt::kNone) return {.result = Result::kFail};
    const std::vector<OutsideFinding> outside = outside_findings_against(profile);
    if (!outside.empty() && outside.front().is_leak) return {.result = Result::kFail};
    const Obstacle obstacle = outside.empty() ? obstacle_to_no_leaks(found, profile) : Obstacle::kSuspects;
    return {obstacle == Obstacle::kNone ? Result::kPass : Result::kUndecided, obstacle};
}

Verdict allowing_for_a_cut(Verdict verdict, const Profile& profile) {
    const History& history = profile.history();
    if (verdict.result == Result::kPass && !history.end && profile.selection().to_ns > history.duration_ns) {
        verdict.result = Result::kUndecided;
        verdict.obstacle = Obstacle::kCutShort;
    }
    return verdict;
}

}  // namespace heapsnoop::analysis
