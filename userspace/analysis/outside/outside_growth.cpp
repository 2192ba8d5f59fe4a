#include "analysis/outside/outside_growth.h"

#include <map>

#include "analysis/outside/outside_log.h"
#include "analysis/outside/rise.h"

namespace heapsnoop::analysis {
namespace {

using events::Gauges;
using events::Resident;
using OutsideKind = OutsideFinding::Kind;

constexpr uint64_t kLeastSteadyBytes = 16 << 20, kLeastAnyhowBytes = 64 << 20;

uint64_t excess(uint64_t amount, uint64_t over) { return amount - std::min(amount, over); }

/// The readings that have the split of resident memory, each at the time of that. Where the free part of malloc is
/// unknown, it is taken from the nearest one before, or else after.
std::vector<Gauges> split_readings(const std::vector<Gauges>& all) {
    std::vector<Gauges> readings;
    for (const Gauges& gauges : all) {
        if (!gauges.resident.is_known()) continue;
        if (!readings.empty() && gauges.resident.time_ns < readings.back().time_ns) continue;
        readings.push_back(gauges);
        readings.back().time_ns = gauges.resident.time_ns;
    }
    const auto known =
        std::ranges::find_if(readings, [](const Gauges& it) { return it.resident.malloc_free_bytes != 0; });
    uint64_t free_bytes = known == readings.end() ? 0 : known->resident.malloc_free_bytes;
    for (Gauges& gauges : readings) {
        uint64_t& own_bytes = gauges.resident.malloc_free_bytes;
        own_bytes = free_bytes = own_bytes == 0 ? free_bytes : own_bytes;
    }
    return readings;
}

/// Values of 0 are unknown.
Rise rise_of(const std::vector<Gauges>& readings, const auto& value_of) {
    std::vector<Rise::Point> points;
    for (const Gauges& gauges : readings) {
        if (const uint64_t value = std::invoke(value_of, gauges)) points.push_back({gauges.time_ns, value});
    }
    return Rise(points);
}

Rise rise_of_part(const std::vector<Gauges>& readings, Resident::Part part) {
    return rise_of(readings, [part](const Gauges& gauges) { return gauges.resident.bytes[part]; });
}

uint64_t malloc_used_bytes(const Gauges& gauges) {
    return excess(gauges.resident.bytes[Resident::kMalloc], gauges.resident.malloc_free_bytes);
}

uint64_t outside_bytes(const Resident& resident) {
    uint64_t bytes = resident.swapped_bytes;
    for (size_t part = Resident::kMetaspace; part <= Resident::kOther; ++part) bytes += resident.bytes[part];
    return bytes;
}

/// What the JVM itself takes from malloc as its other parts grow: symbols and tables for classes, the compilers' debug
/// data and working memory, remembered sets and live maps for the heap, and each thread's structures.
uint64_t warm_up_bytes(const std::vector<Gauges>& readings) {
    constexpr uint64_t kCompilersBytes = 48 << 20, kThreadBytes = 64 << 10;
    const auto grown = [](const Rise& rise) { return excess(rise.last, rise.first); };
    const uint64_t code_bytes = grown(rise_of_part(readings, Resident::kCode));
    const uint64_t heap_bytes =
        std::max(grown(rise_of_part(readings, Resident::kHeap)), rise_of(readings, &Gauges::heap_used_bytes).kept);
    return grown(rise_of_part(readings, Resident::kMetaspace)) + code_bytes +
           std::min(kCompilersBytes, 4 * code_bytes) + heap_bytes / 25 +
           grown(rise_of(readings, &Gauges::threads)) * kThreadBytes;
}

OutsideFinding finding_of(OutsideKind kind, const Rise& rise) {
    return {kind, rise.first, rise.last, excess(rise.last, rise.first), rise.is_growing()};
}

std::optional<OutsideFinding> find_native_growth(const std::vector<Gauges>& readings) {
    const Rise all = rise_of(readings, [](const Gauges& gauges) {
        return malloc_used_bytes(gauges) + gauges.resident.bytes[Resident::kOther] + gauges.resident.swapped_bytes;
    });
    if (excess(all.kept, warm_up_bytes(readings)) < (all.is_steady() ? kLeastSteadyBytes : kLeastAnyhowBytes))
        return {};

    OutsideFinding found = finding_of(OutsideKind::kMalloc, all);
    const auto name = [&found](OutsideKind kind, uint64_t before, uint64_t after) {
        found.kind = kind;
        found.before = before;
        found.after = after;
    };
    const Resident &first = readings.front().resident, &last = readings.back().resident;
    const Rise in_malloc = rise_of(readings, malloc_used_bytes), in_other = rise_of_part(readings, Resident::kOther);
    if (first.has_direct && last.has_direct && excess(last.direct_bytes, first.direct_bytes) > found.bytes / 2) {
        name(OutsideKind::kDirectBuffers, first.direct_bytes, last.direct_bytes);
    } else if (in_malloc.last != 0 && in_malloc.kept >= in_other.kept) {
        name(OutsideKind::kMalloc, in_malloc.first, in_malloc.last);
    } else {
        name(OutsideKind::kMappings, in_other.first, in_other.last);
    }
    return found;
}

std::optional<OutsideFinding> find_fragmentation(const std::vector<Gauges>& readings) {
    const Rise free = rise_of(readings, [](const Gauges& gauges) { return gauges.resident.malloc_free_bytes; });
    const Rise whole = rise_of_part(readings, Resident::kMalloc);
    if (!whole.is_steady() || excess(std::min(free.kept, whole.kept), warm_up_bytes(readings)) < kLeastAnyhowBytes)
        return {};
    return finding_of(OutsideKind::kMallocFree, free);
}

/// For the parts that a JVM fills as it warms up.
std::optional<OutsideFinding> find_unending(OutsideKind kind, const Rise& rise) {
    if (!rise.is_steady() || rise.kept < (rise.is_even() ? kLeastSteadyBytes : kLeastAnyhowBytes)) return {};
    return finding_of(kind, rise);
}

/// A pool that is still filling looks the same, but hardly one with more threads than servers have by default.
std::optional<OutsideFinding> find_thread_leak(const Rise& threads) {
    constexpr uint64_t kLeastThreads = 32, kLargestPool = 256;
    if (!threads.is_steady() || threads.kept < (threads.is_even() ? kLeastThreads : kLargestPool)) return {};
    OutsideFinding found = finding_of(OutsideKind::kThreads, threads);
    found.is_leak = threads.is_even() && threads.kept > kLargestPool;
    return found;
}

/// Only a collection of the whole heap unloads classes. Until then, loaders that are garbage pile up too.
std::optional<OutsideFinding> find_loader_leak(const std::vector<Gauges>& readings, const History& history) {
    constexpr uint64_t kLeastEven = 8, kLeastUneven = 64;
    const Rise loaders = rise_of(readings, &Gauges::class_loaders);
    if (!loaders.is_steady() || loaders.kept < (loaders.is_even() ? kLeastEven : kLeastUneven)) return {};
    OutsideFinding found = finding_of(OutsideKind::kClassLoaders, loaders);
    const uint64_t from_ns = readings.front().time_ns, to_ns = readings.back().time_ns;
    const auto& basis = history.old_basis;
    // The last reading of all follows every collection, though the JVM's clock may put one a little later.
    const bool is_final = history.end && history.end->time_ns <= to_ns;
    found.awaits_collection = !basis || basis->old_horizon_ns < to_ns - (to_ns - from_ns) / 4 ||
                              (!is_final && basis->start_ns + basis->pause_ns > to_ns);
    found.is_leak = loaders.is_even() && !found.awaits_collection;
    return found;
}

/// The stack without the frames that only build the thread or the loader, whoever has written them.
events::StackId without_builders(events::StackId stack, uint8_t sign, const Profile& profile) {
    const Names& names = profile.names();
    for (events::StackId at = stack; at != 0; at = names.stacks[at].caller) {
        if ((profile.outside().signs_of(names.stacks[at].frame) & sign) != 0) stack = names.stacks[at].caller;
    }
    for (; stack != 0; stack = names.stacks[stack].caller) {
        const events::Frame& frame = names.frames[names.stacks[stack].frame];
        const std::string_view type = names.texts[frame.type], method = names.texts[frame.method];
        const bool is_builder = sign == OutsideLog::kClassDefined
                                    ? type.ends_with("Loader") || method == "findClass" || method == "loadClass"
                                    : method == "newThread" || (method == "<init>" &&
                                                                (type.ends_with("Thread") || type.ends_with("Loader")));
        if (!is_builder) break;
    }
    return stack;
}

/// The site with the most samples of that sign. One in the heap must have outlived a collection.
std::optional<Origin> origin_of(uint8_t sign, const Profile& profile) {
    std::map<events::FrameId, uint64_t> samples;
    for (const auto& [id, witness] : profile.outside().witnesses()) {
        if ((witness.signs & sign) == 0 || witness.stack >= profile.names().stacks.size()) continue;
        if (witness.is_in_heap && witness.born_ns > profile.history().young_horizon_ns()) continue;
        if (const events::FrameId site = profile.grouper().site_of(without_builders(witness.stack, sign, profile)))
            ++samples[site];
    }
    if (samples.empty()) return {};
    const auto [site, count] = *std::ranges::max_element(samples, {}, [](const auto& entry) { return entry.second; });
    return Origin{site, count, sign == OutsideLog::kClassDefined};
}

/// By the better sign, unless that has too few samples to outweigh the other.
std::optional<Origin> origin_of(uint8_t better, uint8_t worse, const Profile& profile) {
    constexpr uint64_t kEnoughSamples = 3;
    const std::optional<Origin> first = origin_of(better, profile), second = origin_of(worse, profile);
    return first && (!second || first->samples >= std::min(kEnoughSamples, second->samples)) ? first : second;
}

/// A report of the samples of malloc and mmap has its own verdict on what they explain. Blocks that only
/// replace older ones explain nothing.
bool is_in_rows(const OutsideFinding& finding, const Profile& profile) {
    if (!profile.selection().off_heap) return false;
    if (profile.history().start.liveness != events::Liveness::kTracked) return true;
    uint64_t held_bytes = 0;
    profile.for_each_live([&](const TrackedObject& block, Evidence /*evidence*/) { held_bytes += block.weight_bytes; });
    return std::min(held_bytes, profile.outside().counted_growth_bytes().value_or(UINT64_MAX)) >= finding.bytes / 2;
}

}  // namespace

OutsideGrowth::OutsideGrowth(const Profile& profile) {
    const std::vector<Gauges>& all = profile.outside().readings();
    if (all.empty()) return;
    const std::vector<Gauges> split = split_readings(all);
    if (!split.empty()) bytes = excess(outside_bytes(split.back().resident), outside_bytes(split.front().resident));
    const auto add = [&](const std::optional<OutsideFinding>& found) {
        if (found) findings.emplace_back(*found).length_ns = all.back().time_ns - all.front().time_ns;
    };

    const Rise stacks = rise_of_part(split, Resident::kStacks), metaspace = rise_of_part(split, Resident::kMetaspace);
    std::optional<OutsideFinding> threads = find_thread_leak(rise_of(all, &Gauges::threads));
    if (threads) {
        threads->bytes = stacks.kept;
        threads->origin = origin_of(OutsideLog::kThreadStarted, OutsideLog::kThreadMade, profile);
    }
    add(threads ? threads : find_unending(OutsideKind::kStacks, stacks));
    std::optional<OutsideFinding> loaders = find_loader_leak(split.empty() ? all : split, profile.history());
    if (loaders) {
        loaders->bytes = metaspace.kept;
        loaders->origin = origin_of(OutsideLog::kLoaderMade, OutsideLog::kClassDefined, profile);
    }
    add(loaders ? loaders : find_unending(OutsideKind::kMetaspace, metaspace));
    if (const auto native = find_native_growth(split); native && !is_in_rows(*native, profile)) add(native);
    add(find_fragmentation(split));
    std::ranges::stable_sort(findings, std::greater(),
                             [](const OutsideFinding& found) { return std::pair(found.is_leak, found.bytes); });
}

std::vector<OutsideFinding> outside_findings_against(const Profile& profile) {
    return profile.selection().has_patterns() ? std::vector<OutsideFinding>() : OutsideGrowth(profile).findings;
}

}  // namespace heapsnoop::analysis
