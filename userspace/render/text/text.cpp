#include <fmt/core.h>

#include <ctime>

#include "analysis/leaks/rounds.h"
#include "analysis/leaks/survivor_interval.h"
#include "render/formats.h"
#include "render/labels.h"
#include "render/memory/growth_text.h"
#include "render/notes/ending.h"
#include "render/retention/recorded_search.h"
#include "render/views/view_output.h"
#include "render/words.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::Report;

std::string utc_time(uint64_t unix_time_ns) {
    const auto seconds = static_cast<time_t>(unix_time_ns / 1'000'000'000);
    tm parts{};
    char text[32];
    return {text, std::strftime(text, sizeof text, "%F %T UTC", gmtime_r(&seconds, &parts))};
}

std::string heading(const analysis::History& history) {
    const events::Start& start = history.start;
    return printable(fmt::format("{} (pid {}, Java {}, {}), {} from {}", start.main.empty() ? "JVM" : start.main,
                                 start.pid, start.java_version, word_for(start.collector, kCollectors),
                                 time_label(history.length_ns()), utc_time(start.unix_time_ns + start.segment_ns))) +
           "\n";
}

std::string segment(const events::Start& start) {
    if (start.segment_ns == 0) return "";
    return paragraph(
        "Segment",
        fmt::format(
            "Times count from {}, and live objects go back to then. Allocations and collections are those from {} on.",
            utc_time(start.unix_time_ns), time_label(start.segment_ns)));
}

std::string selection(const Report& report) {
    const analysis::Selection& chosen = report.profile.selection();
    if (!chosen.has_range() && !chosen.has_patterns()) return "";
    std::string text = fmt::format("From {} to {}", time_label(chosen.from_ns), time_label(report.profile.end_ns()));
    for (const analysis::Pattern& pattern : chosen.include) text += ", --include " + pattern.text();
    for (const analysis::Pattern& pattern : chosen.exclude) text += ", --exclude " + pattern.text();
    return paragraph("Narrowed", text + ".");
}

std::string heap(const Report& report) {
    constexpr uint64_t kMomentNs = 1'000'000'000;
    const analysis::History& history = report.history;
    if (history.last_gauges.heap_used_bytes == 0) return "";
    const std::string at_start = format_bytes(history.first_gauges.heap_used_bytes);
    const std::string limit =
        history.start.heap_max_bytes == 0 ? "" : ", of at most " + format_bytes(history.start.heap_max_bytes);
    const auto& last = history.last_collection;
    const bool ends_collected = last && last->forced && last->heap_used_bytes != 0 &&
                                last->start_ns + last->pause_ns + kMomentNs >= report.profile.end_ns();
    std::string text =
        ends_collected ? fmt::format("{} in use at the start, garbage included. The forced collection at {} left {}{}.",
                                     at_start, time_label(last->start_ns), format_bytes(last->heap_used_bytes), limit)
                       : fmt::format(
                             "{} in use at the start and {} at the end{}. Both include uncollected garbage, so they do "
                             "not show growth.",
                             at_start, format_bytes(history.last_gauges.heap_used_bytes), limit);
    if (const uint64_t bytes = report.predating_bytes())
        text += fmt::format(" Up to about {} is older than the recording, so no row shows it.", format_bytes(bytes));
    return paragraph("Heap", text);
}

std::string sampling(const analysis::Profile& profile) {
    const analysis::History& history = profile.history();
    const uint64_t interval_bytes = history.effective_interval_bytes();
    std::string text = fmt::format("{}, one per {} allocated{}.", plural(history.allocated.samples(), "sample"),
                                   interval_bytes == 0 ? "object" : format_bytes(interval_bytes),
                                   interval_bytes == history.start.interval_bytes ? "" : ", on average");
    if (const uint64_t fine_bytes = unsampled_survivors(profile).interval_bytes;
        fine_bytes < interval_bytes / 2 && !history.is_off_heap)
        text += fmt::format(" Objects that survive have a sample per {} or less.", format_bytes(fine_bytes));
    if (history.last_gauges.allocated_bytes != 0) {
        const analysis::Interval sampled = history.counted.estimate().bytes;
        text += fmt::format(" The samples add up to {} ({}), and the JVM's own count is {}.",
                            format_bytes(sampled.estimate), bytes_range(sampled),
                            format_bytes(history.last_gauges.allocated_bytes));
    }
    return paragraph("Sampling", text + " Ranges and the columns (95%) are 95% confidence intervals.");
}

std::string next_steps(const Report& report) {
    std::vector<std::string> steps;
    if (report.rows.empty()) return "";
    const ViewOutput& view = output_of(report.view);
    const bool is_too_late = view.next_step_needs_jvm && has_jvm_ended(report.history);
    if (!view.next_step.empty() && !report.history.is_off_heap && !is_too_late) steps.emplace_back(view.next_step);
    if (report.by() == analysis::By::kSite && !report.grouper.has_seen_app()) {
        steps.emplace_back("--by stack shows the callers, and --app PACKAGE charges rows to your own code.");
    }
    return steps.empty() ? "" : paragraph("Next", join(steps, " "));
}

}  // namespace

void write_text(const Report& report, size_t top, const Output& out) {
    const ViewOutput& view = output_of(report.view);
    out(heading(report.history));
    const EndingText ending = describe_ending(report);
    if (!ending.is_routine) out(paragraph("Ending", ending.text));
    out(segment(report.history.start));
    out(selection(report));
    out("\n");
    const std::vector<Note> notes = notes_for(report);
    out(headlines(notes));

    if (!missing_evidence(report) || view.without_deaths != ViewOutput::WithoutDeaths::kNothing) {
        view.write_table(report, top, out);
        out("\n");
    }
    if (view.shows_search) write_search_text(report.history, top, out);
    for (const Note& note : notes)
        out(note.headline.empty() && !note.repeats_table ? paragraph("Note", note.text) : "");
    if (const std::string basis = view.basis(report); !basis.empty()) out(paragraph("Basis", basis));
    out(heap(report));
    out(resident_paragraph(report.profile));
    out(sampling(report.profile));
    if (ending.is_routine) out(paragraph("Ending", ending.text));
    out(next_steps(report));
}

}  // namespace heapsnoop::render
