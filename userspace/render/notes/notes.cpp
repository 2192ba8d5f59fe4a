#include "render/notes/notes.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "analysis/check/verdict.h"
#include "analysis/views/peak.h"
#include "render/labels.h"
#include "render/notes/cut_notes.h"
#include "render/words.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::Report;
using analysis::View;
using events::Gauges;

constexpr uint64_t kMiB = 1 << 20;
constexpr uint64_t kThinSamples = 30;
constexpr double kEnoughSamples = 100;  // an interval of about 20% either way
constexpr uint64_t kFinestAdvisedIntervalBytes = 1024;
constexpr double kCounterTolerance = 0.05;
constexpr uint64_t kNotableOutsideHeapBytes = 64 * kMiB;
constexpr uint64_t kNotableMetaspaceBytes = 32 * kMiB;
constexpr uint64_t kNotableThreads = 100;

std::optional<Note> outside_heap(const Report& report) {
    const uint64_t bytes = report.outside_heap_growth_bytes();
    if (bytes < kNotableOutsideHeapBytes) return {};
    return Note{"outside_heap",
                fmt::format("Resident memory grew by {}, and at least {} of that is outside the Java heap, where no "
                            "row can show it. Look at direct buffers, native libraries, metaspace and thread stacks.",
                            format_bytes(report.history.growth(&Gauges::rss_bytes)), format_bytes(bytes))};
}

std::optional<Note> metaspace(const Report& report) {
    const uint64_t bytes = report.history.growth(&Gauges::metaspace_bytes);
    if (bytes < kNotableMetaspaceBytes) return {};
    return Note{"metaspace", fmt::format("Metaspace, which is outside the Java heap, grew by {}. Unless the JVM was "
                                         "starting, look for class loaders that are never released.",
                                         format_bytes(bytes))};
}

std::optional<Note> threads(const Report& report) {
    if (report.history.growth(&Gauges::threads) < kNotableThreads) return {};
    return Note{"threads", fmt::format("Threads rose from {} to {}; their stacks are outside the Java heap.",
                                       report.history.first_gauges.threads, report.history.last_gauges.threads)};
}

std::optional<Note> cgroup(const Report& report) {
    const Gauges& last = report.history.last_gauges;
    const uint64_t kills = report.history.growth(&Gauges::cgroup_oom_kills);
    const bool has_limit = last.cgroup_limit_bytes != 0;
    if (kills == 0 && !(has_limit && last.cgroup_used_bytes >= last.cgroup_limit_bytes / 10 * 9)) return {};
    return Note{"cgroup",
                fmt::format("The JVM's cgroup{} last used {}{}, page cache and other processes included. The JVM had "
                            "{} resident, and {} of heap committed.",
                            kills == 0 ? "" : fmt::format(" had {}, and", plural(kills, "OOM kill")),
                            format_bytes(last.cgroup_used_bytes),
                            has_limit ? fmt::format(" of its {} limit", format_bytes(last.cgroup_limit_bytes)) : "",
                            format_bytes(last.rss_bytes), format_bytes(last.heap_committed_bytes))};
}

std::optional<Note> unchecked(const Report& report) {
    const uint64_t bytes = report.unchecked.bytes.estimate;
    if (report.view != View::kLive || bytes <= report.total.bytes.estimate / 10) return {};
    return Note{"unchecked", fmt::format("{} was promoted and is unchecked since, so it may be garbage. To be sure, "
                                         "record with --gc, which pauses the JVM for one full collection.",
                                         format_bytes(bytes))};
}

/// A whole number of seconds, minutes or hours, as -d takes it.
std::string duration_option(double seconds) {
    if (seconds <= 90) return fmt::format("{:.0f}s", std::ceil(seconds));
    return seconds <= 5400 ? fmt::format("{:.0f}m", std::ceil(seconds / 60))
                           : fmt::format("{:.0f}h", std::ceil(seconds / 3600));
}

std::optional<Note> unseen(const Report& report) {
    const uint64_t bytes = report.profile.allocation_blindness().unseen_bytes;
    if (bytes == 0) return {};
    return Note{
        "unseen",
        fmt::format("The JVM counted {} of allocation that no sample stands for. The total's upper bound "
                    "includes it, and each row's a share, but one row may lack it all. A thread is sampled only "
                    "from its next TLAB on: record past the next GC and begin there with --from.",
                    format_bytes(bytes))};
}

std::optional<Note> thin(const Report& report) {
    // A finer interval sees no more of that.
    if (static_cast<double>(report.profile.allocation_blindness().unseen_bytes) > report.history.allocated.bytes()) {
        return {};
    }
    const uint64_t samples = report.rows.empty() ? 0 : report.rows.front().estimate.samples;
    const uint64_t interval_bytes = report.history.start.interval_bytes;
    if (samples >= kThinSamples || interval_bytes == 0 || missing_evidence(report)) return {};
    if (report.view == View::kLeaks || report.view == View::kGc) return {};
    // Objects much larger than the interval are all seen, so that a few of them are evidence enough.
    if (samples != 0) {
        const analysis::Interval& bytes = report.rows.front().estimate.bytes;
        if (bytes.high - bytes.estimate <= bytes.estimate / 4) return {};
    }

    const double factor = kEnoughSamples / static_cast<double>(std::max<uint64_t>(samples, 1));
    const double seconds = std::max(1.0, factor * static_cast<double>(report.history.length_ns()) / 1e9);
    const uint64_t finer_bytes = std::max(
        kFinestAdvisedIntervalBytes, std::bit_floor(analysis::rounded(static_cast<double>(interval_bytes) / factor)));
    return Note{
        "thin",
        fmt::format(
            "The evidence is thin: {}. Record for longer (-d {}){}.",
            samples == 0 ? "this view has no samples" : fmt::format("the first row has {}", plural(samples, "sample")),
            duration_option(seconds),
            finer_bytes < interval_bytes ? fmt::format(" or sample more finely (-i {}k)", finer_bytes / 1024) : "")};
}

std::optional<Note> lost(const Report& report) {
    const events::Quality& quality = report.history.quality;
    std::vector<std::string> losses;
    if (quality.lost_samples != 0 || quality.lost_bytes != 0) {
        losses.push_back(
            fmt::format("{} worth {}", plural(quality.lost_samples, "sample"), format_bytes(quality.lost_bytes)));
    }
    if (quality.lost_live_bytes != 0) {
        losses.push_back(fmt::format("the fate of objects worth {}", format_bytes(quality.lost_live_bytes)));
    }
    if (losses.empty()) return {};
    return Note{"lost", fmt::format("Lost: {}. Upper bounds include a share of that, but any one row may lack it all; "
                                    "a larger -i loses less.",
                                    join(losses, ", and "))};
}

std::optional<Note> thinned(const Report& report) {
    std::vector<std::string> parts;
    if (const uint64_t count = report.history.quality.thinned_samples) {
        parts.push_back(plural(count, "sample") + " skipped while heapsnoop lagged");
    }
    if (const uint64_t count = report.history.evicted_samples) {
        parts.push_back(plural(count, "watched object") + " dropped to make room");
    }
    if (parts.empty()) return {};
    return Note{"thinned", fmt::format("Thinned at random: {}. Others carry their weight, so the estimates hold, with "
                                       "wider intervals.",
                                       join(parts, ", and "))};
}

std::optional<Note> failed_stacks(const Report& report) {
    const uint64_t count = report.history.quality.failed_stacks;
    if (count == 0) return {};
    return Note{"failed_stacks", fmt::format("{} could not be taken whole, and {} marked; record with --stacks jvmti "
                                             "if they matter.",
                                             plural(count, "stack"), count == 1 ? "is" : "are")};
}

std::optional<Note> verified_stacks(const Report& report) {
    const events::Quality& quality = report.history.quality;
    if (quality.verified_stacks == 0) return {};
    return Note{"verified_stacks", fmt::format("Of {} taken both in eBPF and with JVMTI, {} differed.",
                                               plural(quality.verified_stacks, "stack"), quality.differing_stacks)};
}

std::optional<Note> counter_gap(const Report& report) {
    const analysis::History& history = report.history;
    const analysis::Interval sampled = history.counted.estimate().bytes;
    const auto counted = static_cast<double>(history.last_gauges.allocated_bytes);
    const double slack = counted * kCounterTolerance + 4 * static_cast<double>(history.start.interval_bytes);
    const double high = static_cast<double>(sampled.high) + static_cast<double>(history.quality.lost_bytes);
    const bool is_exact = history.start.interval_bytes == 0;
    // Otherwise, samples that fall short have the note `unseen`.
    const bool is_short = is_exact && counted - slack > high;
    if (counted == 0 || (counted + slack >= static_cast<double>(sampled.low) && !is_short)) return {};
    return Note{"counter_gap",
                fmt::format("The JVM counted {} of allocation where the samples give {} ({}), so rows may be off by "
                            "more than their intervals.{}",
                            format_bytes(history.last_gauges.allocated_bytes), format_bytes(sampled.estimate),
                            bytes_range(sampled), is_exact ? "" : " A smaller -i makes the JVM's sampler more exact.")};
}

std::optional<Note> features_off(const Report& report) {
    std::vector<std::string> effects;
    for (const auto& [effect, feature] : kWithoutFeature) {
        const bool rejected = feature == events::Feature::kWalker && report.history.quality.walker_rejected != 0;
        if (rejected || !report.history.start.has(feature)) effects.emplace_back(effect);
    }
    if (effects.empty()) return {};
    return Note{"features_off", fmt::format("heapsnoop could not confirm all of this JVM's layout, so {}. `heapsnoop "
                                            "doctor PID` says what is missing.",
                                            join(effects, "; "))};
}

std::optional<Note> out_of_memory_unseen(const Report& report) {
    if (report.history.start.has(events::Feature::kOutOfMemory)) return {};
    return Note{"out_of_memory_unseen",
                "OutOfMemoryErrors may be missing: the JVM would have printed a line for each. That is so if its heap "
                "was full at the start, if it lacks the module jdk.management, or if it logs the tag jvmti."};
}

std::optional<Note> none_selected(const Report& report) {
    if (!report.profile.selection().has_patterns() || !report.profile.rows().empty()) return {};
    return Note{"none_selected",
                "No sample passes --include and --exclude. A pattern matches a whole name or its leading packages; use "
                "* for the rest."};
}

std::optional<Note> stale(const Report& report) {
    if (report.view != View::kLeaks || missing_evidence(report) || is_examined_to_its_end(report.profile)) return {};
    return Note{"stale",
                "No collection ran near the end, so a later leak would not show. Record with --gc, which pauses the "
                "JVM for one full collection."};
}

std::optional<Note> suspects(const Report& report) {
    if (report.view != View::kLeaks) return {};
    std::vector<std::string> advice;
    for (const auto& [word, doubt] : kDoubts) {
        const auto has_it = [doubt = doubt](const Report::Row& row) { return row.growth.doubt == doubt; };
        if (std::ranges::any_of(report.rows, has_it)) advice.push_back(fmt::format("{}: {}.", word, advice_for(doubt)));
    }
    if (advice.empty()) return {};
    return Note{"suspects", "SearchTargets are not proved to leak. " + join(advice, " ")};
}

std::optional<Note> app_unmatched(const Report& report) {
    const std::vector<std::string>& packages = report.grouper.grouping().app_packages;
    if (packages.empty() || report.grouper.has_seen_app()) return {};
    return Note{"app_unmatched",
                fmt::format("No frame is in {}; --by stack shows which packages there are.", join(packages, " or "))};
}

}  // namespace

std::optional<Note> missing_evidence(const Report& report) {
    const analysis::History& history = report.history;
    if (report.view == View::kAlloc) return {};
    if (history.start.liveness == events::Liveness::kOffForCollector) {
        return Note{"live_off",
                    "Live tracking was off, because on generational ZGC it keeps garbage alive and can stall the JVM. "
                    "Use --view alloc, or accept that and record with --live --gc."};
    }
    if (history.start.liveness != events::Liveness::kTracked) {
        return Note{"live_off", "Live tracking was off (--no-live). Use --view alloc, or record without that option."};
    }
    const bool has_basis = history.young_basis || history.old_basis;
    if (report.view == View::kPeak && has_basis && !report.profile.peak().collection()) {
        return Note{"no_gc", "No GC examined objects in this range, so it has no peak. Widen it with --from and --to."};
    }
    if (has_basis || (!report.rows.empty() && report.view != View::kLifetimes)) return {};
    if (history.start.collector == events::Collector::kEpsilon) {
        return Note{"no_gc",
                    "No GC has run, and with Epsilon none ever will: all that is allocated stays in the heap. "
                    "Use --view alloc."};
    }
    return Note{"no_gc", fmt::format("No GC has run{} during the recording, so nothing is known to be live or garbage. "
                                     "Record for longer or with --gc, or use --view alloc.",
                                     history.collections == 0 ? "" : " that examined the sampled objects")};
}

std::string_view advice_for(analysis::Doubt doubt) {
    using enum analysis::Doubt;
    switch (doubt) {
        case kUnconfirmed:
            return "it may be promoted garbage; record with --gc, which pauses the JVM for one full collection";
        case kFewSamples:
            return "record for longer, or with a smaller -i";
        case kUneven:
            return "it may be a cache that is nearly full or has begun to evict; record for longer";
        case kRecent:
            return "it began near the end; record for longer";
        case kIdle:
            return "it stopped when the JVM went idle; record under load, to the end";
        case kResized:
            return "an array grew in steps, and the next is not yet due; record for longer";
        case kNone:
            break;
    }
    return "";
}

std::vector<Note> notes_for(const Report& report) {
    std::vector<Note> notes;
    for (const auto check : {missing_evidence, features_off, out_of_memory_unseen, none_selected, stale, suspects,
                             outside_heap, metaspace, threads, cgroup, app_unmatched, unchecked, unseen, thin, lost,
                             counter_gap, thinned, failed_stacks, verified_stacks}) {
        if (auto note = check(report)) notes.push_back(std::move(*note));
    }
    std::ranges::move(cut_notes(report), std::back_inserter(notes));
    return notes;
}

}  // namespace heapsnoop::render
