#include "analysis/leaks/turnover.h"

#include <algorithm>
#include <cmath>

namespace heapsnoop::analysis {
namespace {

double least_of(const Tally& tally) { return static_cast<double>(tally.estimate().bytes.low); }

bool claims_growth(const SiteGroup& group) { return group.growth && group.growth->doubt != Doubt::kBacklog; }

Tally born_within(const HeapChange& heap, const SiteGroup& group) {
    return group.born_between(heap.from_ns, heap.to_ns);
}

bool is_copied_array(const SiteGroup& group) { return group.growth && group.growth->copied_gain_bytes != 0; }

/// What it has added to the heap, if it replaces nothing.
Tally gain_within(const HeapChange& heap, const SiteGroup& group) {
    if (!group.growth || !is_copied_array(group)) return born_within(heap, group);
    Tally gain;
    gain.add({group.growth->copied_gain_bytes, group.growth->copied_gain_bytes});
    return gain;
}

bool is_steady(const SiteGroup& site, uint64_t from_ns, uint64_t to_ns, uint64_t interim_ns) {
    if (claims_growth(site) || site.survivors.size() < kLeastLeakSamples) return false;
    const auto oldest_then = std::ranges::find_if(site.departed, [&](const Departed& object) {
        return object.born_ns <= interim_ns && object.born_ns + object.least_lifetime_ns >= interim_ns;
    });
    // One from the start of the recording says nothing of older ones.
    if (oldest_then == site.departed.end() || oldest_then->born_ns < from_ns + (to_ns - from_ns) / 10) return false;
    const auto age_ns = static_cast<double>(to_ns - site.survivors.front().born_ns);
    const double slack_ns = age_ns * (0.1 + 3 / static_cast<double>(site.survivors.size()));
    return static_cast<double>(to_ns - site.survivors.back().born_ns) <= slack_ns &&
           std::abs(static_cast<double>(interim_ns - oldest_then->born_ns) - age_ns) <= slack_ns;
}

/// What was alive when the group began to grow, and has died since.
double retired_bytes(const SiteGroup& group, std::span<const Departed> retired) {
    const uint64_t since_ns = group.growth ? group.growth->since_ns : 0;
    double bytes = 0;
    for (const Departed& object : retired) {
        if (object.born_ns < since_ns && object.born_ns + object.lifetime_ns > since_ns)
            bytes += static_cast<double>(object.weight_bytes);
    }
    return bytes;
}

/// Of what it holds from that time: the part beyond its rate, if that is most of it.
double loaded_bytes(const SiteGroup& group, const Tally& held, uint64_t after_ns, uint64_t by_ns = kForever) {
    if (!group.growth || group.growth->period_ns == 0) return 0;
    const Growth& growth = *group.growth;
    const uint64_t since_ns = std::max(growth.since_ns, after_ns), until_ns = std::min(growth.until_ns, by_ns);
    const double steady_bytes = static_cast<double>(growth.bytes_per_s.estimate) *
                                static_cast<double>(until_ns - std::min(since_ns, until_ns)) / 1e9;
    return least_of(held) > 2 * steady_bytes ? held.bytes() - steady_bytes : 0;
}

/// It has kept more since some moment than the heap held then.
bool outgrows_the_older(const SiteGroup& group, std::span<const HeapLevels::Ceiling> ceilings) {
    return std::ranges::any_of(ceilings, [&](const HeapLevels::Ceiling& ceiling) {
        const Tally kept = group.born_between(ceiling.time_ns);
        return least_of(kept) - loaded_bytes(group, kept, ceiling.time_ns) > static_cast<double>(ceiling.bytes);
    });
}

/// Samples that are finer than the stated interval also show a cache's lesser classes, which the heap can never clear.
/// Many of them may be one leak, so they must be little together too.
void drop_trifles(std::vector<SiteGroup>& groups, const TurnoverEvidence& evidence) {
    const auto is_trifle = [&](const SiteGroup& group) {
        return !group.is_shared_by_heap && !is_copied_array(group) && group.survivors.size() >= kLeastSuspectSamples &&
               group.born_between().bytes() < evidence.least_bytes * kLeastSuspectSamples / kLeastLeakSamples;
    };
    double bytes = 0;
    for (const SiteGroup& group : groups) bytes += is_trifle(group) ? group.born_between().bytes() : 0;
    if (bytes < evidence.least_bytes / 2 && bytes < evidence.newer_bytes / 10) std::erase_if(groups, is_trifle);
}

/// Marks the groups without which the heap's growth cannot be explained.
void share_out(std::vector<SiteGroup>& groups, const HeapChange& heap, const TurnoverEvidence& evidence) {
    double unlisted_bytes = evidence.newer_bytes;
    for (const SiteGroup& group : groups) unlisted_bytes -= claims_growth(group) ? born_within(heap, group).bytes() : 0;
    const double rivals_bytes = std::max(0.0, unlisted_bytes - evidence.steady_bytes);
    // A job or a batch that is large enough may have made the heap grow. Beside a steady cache the amounts must match.
    const bool has_rival = rivals_bytes >= heap.bytes() / 2, must_match = unlisted_bytes >= heap.bytes() / 2;
    const auto fits = [&](const SiteGroup& group) {
        return claims_growth(group) && least_of(gain_within(heap, group)) <= (must_match ? 1 : 1.5) * heap.most_bytes();
    };
    Tally fitting;
    for (const SiteGroup& group : groups) fitting += fits(group) ? gain_within(heap, group) : Tally();
    const double replaced_bytes = least_of(fitting) - heap.least_bytes();
    const bool is_match =
        !has_rival && (!must_match || heap.least_bytes() <= static_cast<double>(fitting.estimate().bytes.high));

    for (SiteGroup& group : groups) {
        if (!fits(group)) continue;
        const Tally grown = gain_within(heap, group);
        const double load_bytes = loaded_bytes(group, grown, heap.from_ns, heap.to_ns);
        if (grown.samples() == 0 || heap.least_bytes() - load_bytes < std::max(0.0, least_of(grown) - load_bytes) / 2)
            continue;
        const double own_bytes = heap.least_bytes() - rivals_bytes - (fitting.bytes() - grown.bytes());
        group.is_shared_by_heap = (is_match && grown.bytes() >= 2 * replaced_bytes) || own_bytes >= grown.bytes() / 2 ||
                                  is_copied_array(group);
        if (group.is_shared_by_heap && group.growth && group.growth->is_nearly_even) group.growth->doubt = Doubt::kNone;
    }
}

}  // namespace

double steady_bytes(const std::map<RowKey, SiteGroup>& sites, uint64_t from_ns, uint64_t to_ns, uint64_t interim_ns) {
    double bytes = 0;
    for (const auto& [key, site] : sites)
        bytes += is_steady(site, from_ns, to_ns, interim_ns) ? site.born_between().bytes() : 0;
    return bytes;
}

bool test_against_heap(std::vector<SiteGroup>& groups, const TurnoverEvidence& evidence) {
    if (evidence.heap) share_out(groups, *evidence.heap, evidence);
    for (SiteGroup& group : groups) {
        if (!group.growth || !claims_growth(group)) continue;
        group.is_shared_by_heap = (group.is_shared_by_heap || outgrows_the_older(group, evidence.ceilings)) &&
                                  retired_bytes(group, evidence.retired) < group.born_between().bytes() / 2;
        if (!group.is_shared_by_heap && group.growth->doubt == Doubt::kNone) group.growth->doubt = Doubt::kReplacing;
    }

    if (!evidence.heap) return false;
    const HeapChange& heap = *evidence.heap;
    Tally shared;
    for (const SiteGroup& group : groups) shared += group.is_shared_by_heap ? gain_within(heap, group) : Tally();
    const double rest_bytes = heap.bytes() - shared.bytes();
    const double noise_bytes = heap.noise_bytes + shared.noise_bytes();
    const double slack_bytes = noise_bytes + evidence.least_bytes;
    const bool is_level = rest_bytes >= -slack_bytes && rest_bytes <= slack_bytes + evidence.filled_bytes;
    const uint64_t quarter_ns = (evidence.to_ns - evidence.from_ns) / 4;
    const bool spans_range = heap.from_ns <= evidence.from_ns + quarter_ns && heap.to_ns + quarter_ns >= evidence.to_ns;

    if (is_level && spans_range) drop_trifles(groups, evidence);
    // A heap that shrank clears nothing: whatever shrank may hide a leak.
    std::erase_if(groups, [&](const SiteGroup& group) {
        if (group.is_shared_by_heap || is_copied_array(group) || !spans_range) return false;
        if (!claims_growth(group)) return is_level;
        const double bytes = born_within(heap, group).bytes();
        return bytes >= noise_bytes + std::clamp(std::abs(rest_bytes), noise_bytes / 4, noise_bytes) &&
               std::abs(rest_bytes) <= std::max(noise_bytes, bytes / 10);
    });
    return rest_bytes > 0 && !is_level;
}

}  // namespace heapsnoop::analysis
