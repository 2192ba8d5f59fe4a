#include "render/notes/notes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/diagnostics.h"
#include "analysis/leaks/rounds.h"
#include "render/labels.h"
#include "render/memory/growth_text.h"
#include "render/notes/cut_notes.h"
#include "render/notes/limits.h"
#include "render/off_heap/off_heap.h"
#include "render/views/view_output.h"
#include "render/words.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::Report;
using events::Gauges;

std::optional<Note> metaspace(const Report& report) {
    if (!has_metaspace_grown(report.history)) return {};
    const uint64_t bytes = report.history.growth(&Gauges::metaspace_bytes);
    return Note{"metaspace", fmt::format("Metaspace, which is outside the Java heap, grew by {}. Unless the JVM was "
                                         "starting, look for class loaders that are never released.",
                                         format_bytes(bytes))};
}

std::optional<Note> threads(const Report& report) {
    if (!have_threads_grown(report.history)) return {};
    return Note{"threads", fmt::format("Threads rose from {} to {}; their stacks are outside the Java heap.",
                                       report.history.first_gauges.threads, report.history.last_gauges.threads)};
}

std::optional<Note> cgroup(const Report& report) {
    if (!is_cgroup_short_of_memory(report.history)) return {};
    const Gauges& last = report.history.last_gauges;
    const uint64_t kills = report.history.growth(&Gauges::cgroup_oom_kills);
    const bool has_limit = last.cgroup_limit_bytes != 0;
    return Note{"cgroup",
                fmt::format("The JVM's cgroup{} last used {}{}, page cache and other processes included. The JVM had "
                            "{} resident, and {} of heap committed.",
                            kills == 0 ? "" : fmt::format(" had {}, and", plural(kills, "OOM kill")),
                            format_bytes(last.cgroup_used_bytes),
                            has_limit ? fmt::format(" of its {} limit", format_bytes(last.cgroup_limit_bytes)) : "",
                            format_bytes(last.rss_bytes), format_bytes(last.heap_committed_bytes))};
}

std::optional<Note> full_at_start(const Report& report) {
    if (report.view.counts_allocations || !was_heap_mostly_full(report)) return {};
    return Note{"full_at_start",
                fmt::format("About {} of the heap's {} is older than the recording, and is in no row. `heapsnoop why "
                            "PID --tree` shows what holds it.",
                            format_bytes(report.predating_bytes()), format_bytes(report.history.start.heap_max_bytes))};
}

/// A whole number of seconds or minutes, as -d takes it.
std::string duration_option(double seconds) {
    return seconds <= 90 ? fmt::format("{:.0f}s", std::ceil(seconds)) : fmt::format("{:.0f}m", std::ceil(seconds / 60));
}

std::string thickening(const analysis::ThinEvidence& thin, const analysis::History& history) {
    const std::string finer =
        thin.advised_interval_bytes ? fmt::format("-i {}k", *thin.advised_interval_bytes / 1024) : "-i 0";
    if (history.is_by_daemon()) return fmt::format("`heapsnoop record PID {}` samples more finely.", finer);
    if (!thin.advised_seconds || has_jvm_ended(history)) return fmt::format("Sample more finely ({}).", finer);
    return fmt::format("Record for longer (-d {}){}.", duration_option(*thin.advised_seconds),
                       thin.advised_interval_bytes ? fmt::format(" or sample more finely ({})", finer) : "");
}

std::optional<Note> unseen(const Report& report) {
    const uint64_t bytes = report.profile.unsampled_allocation().unseen_bytes;
    if (bytes == 0) return {};
    return Note{"unseen",
                fmt::format("The JVM counted {} of allocation that no sample stands for. The total's upper bound "
                            "includes it, and each row's a share, but one row may lack it all. After an attach, the "
                            "JVM samples a thread only once its allocation buffer (TLAB) is full or a GC has run: "
                            "record past the next GC and begin there with --from.",
                            format_bytes(bytes))};
}

bool is_none_selected(const Report& report) {
    return report.profile.selection().has_patterns() && report.profile.rows().empty();
}

std::optional<Note> thin(const Report& report) {
    const auto thin = thin_evidence(report);
    if (!thin || !output_of(report.view).notes_thin_evidence || missing_evidence(report)) return {};
    if (is_none_selected(report)) return {};
    return Note{"thin", fmt::format("The evidence is thin: {}. {}",
                                    thin->samples == 0 ? "this view has no samples"
                                                       : "the first row has " + plural(thin->samples, "sample"),
                                    thickening(*thin, report.history))};
}

std::optional<Note> lost(const Report& report) {
    const events::Quality& quality = report.history.quality;
    std::vector<std::string> losses;
    if (quality.lost_samples != 0 || quality.lost_bytes != 0) {
        losses.push_back(fmt::format("{} that stood for {}", plural(quality.lost_samples, "sample"),
                                     format_bytes(quality.lost_bytes)));
    }
    if (quality.lost_live_bytes != 0) {
        losses.push_back(fmt::format("track of objects that stood for {}", format_bytes(quality.lost_live_bytes)));
    }
    if (losses.empty()) return {};
    return Note{"lost",
                fmt::format("heapsnoop lost {}. Upper bounds include a share of that, but any one row may lack it all; "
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
    if (report.history.start.off_heap_interval_bytes != 0) {
        return Note{"failed_stacks", fmt::format("{} lack outer frames, as those of malloc on a virtual thread do.",
                                                 plural(count, "stack"))};
    }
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
    if (!contradicts_jvm_count(history)) return {};
    const analysis::Interval sampled = history.counted.estimate().bytes;
    const bool is_exact = history.start.interval_bytes == 0;
    return Note{
        "counter_gap",
        fmt::format("The JVM counted {} of allocation, but the samples add up to {} ({}), so rows may be off by "
                    "more than their intervals.{}",
                    format_bytes(history.last_gauges.allocated_bytes), format_bytes(sampled.estimate),
                    bytes_range(sampled), is_exact ? "" : " A smaller -i makes the JVM's sampler more exact.")};
}

std::optional<Note> features_off(const Report& report) {
    events::Start start = report.history.start;
    if (report.history.quality.walker_rejected != 0) start.turn_off(events::Feature::kWalker);
    const auto limit = layout_limit(start);
    return limit ? std::optional(Note{"features_off", *limit}) : std::nullopt;
}

std::optional<Note> out_of_memory_unseen(const Report& report) {
    const auto limit = out_of_memory_limit(report.history.start);
    return limit ? std::optional(Note{"out_of_memory_unseen", *limit}) : std::nullopt;
}

std::optional<Note> none_selected(const Report& report) {
    if (!is_none_selected(report)) return {};
    return Note{"none_selected",
                "No sample passes --include and --exclude. A pattern matches a whole name or its leading packages; use "
                "* for the rest, as in *.Cache."};
}

std::optional<Note> app_unmatched(const Report& report) {
    const std::vector<std::string>& packages = report.grouper.grouping().app_packages;
    if (packages.empty() || report.grouper.has_seen_app()) return {};
    return Note{"app_unmatched",
                fmt::format("No frame is in {}; --by package shows which packages there are.", join(packages, " or "))};
}

}  // namespace

std::optional<Note> missing_evidence(const Report& report) {
    const analysis::History& history = report.history;
    const ViewOutput& view = output_of(report.view);
    if (view.without_deaths == ViewOutput::WithoutDeaths::kAll) return {};
    if (history.start.liveness == events::Liveness::kOffForCollector) {
        return Note{"live_off",
                    "Live tracking was off: without the tables of generational ZGC it keeps garbage alive and can "
                    "stall the JVM. "
                    "Use --view alloc, or accept that and record with --live --gc."};
    }
    if (history.start.liveness != events::Liveness::kTracked) {
        return Note{"live_off", "Live tracking was off (--no-live). Use --view alloc, or record without that option."};
    }
    if (auto note = view.missing_evidence(report)) return note;
    const bool has_watched_rows = !report.rows.empty() && !report.view.counts_allocations;
    if (history.young_basis || history.old_basis || has_watched_rows) return {};
    if (history.is_off_heap) return Note{"no_gc", "No frees are known yet; record for longer, or use --view alloc."};
    if (history.start.collector == events::Collector::kEpsilon) {
        return Note{"no_gc",
                    "No GC has run, and with Epsilon none ever will: all that is allocated stays in the heap. "
                    "Use --view alloc."};
    }
    return Note{"no_gc", fmt::format("No GC has run{} during the recording, so nothing is known to be live or garbage. "
                                     "{}, or use --view alloc.",
                                     history.collections == 0 ? "" : " that examined the sampled objects",
                                     history.is_by_daemon()   ? "Look again later, run `heapsnoop record PID --gc`"
                                     : has_jvm_ended(history) ? "Record with --gc"
                                                              : "Record for longer or with --gc")};
}

std::vector<Note> notes_for(const Report& report) {
    const ViewOutput& view = output_of(report.view);
    const std::vector<Note> outside = outside_notes(report);
    std::vector<Note> notes = outside;
    for (const NoteFinder find : {missing_evidence,
                                  features_off,
                                  out_of_memory_unseen,
                                  none_selected,
                                  view.conclusion_notes[0],
                                  view.conclusion_notes[1],
                                  full_at_start,
                                  metaspace,
                                  threads,
                                  cgroup,
                                  app_unmatched,
                                  pool_note,
                                  not_resident_note,
                                  other_memory_note,
                                  view.amount_note,
                                  unseen,
                                  thin,
                                  lost,
                                  counter_gap,
                                  thinned,
                                  failed_stacks,
                                  verified_stacks}) {
        std::optional<Note> note = find(report);
        if (note && std::ranges::count(outside, note->kind, &Note::kind) == 0) notes.push_back(std::move(*note));
    }
    std::ranges::move(cut_notes(report), std::back_inserter(notes));
    return notes;
}

}  // namespace heapsnoop::render
