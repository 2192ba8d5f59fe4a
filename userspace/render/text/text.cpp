#include <fmt/core.h>

#include <ctime>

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
    return paragraph("Narrowed",
                     fmt::format("From {} to {}{}.", time_label(chosen.from_ns), time_label(report.profile.end_ns()),
                                 chosen.has_patterns() ? ", and by --include or --exclude" : ""));
}

std::string heap(const Report& report) {
    const analysis::History& history = report.history;
    if (history.last_gauges.heap_used_bytes == 0) return "";
    const uint64_t max_bytes = history.start.heap_max_bytes;
    return paragraph(
        "Heap", fmt::format("{} in use at the start and {} at the end{}. Both include uncollected garbage, so they "
                            "do not show growth. Up to about {} predates the recording, and is in no row.",
                            format_bytes(history.first_gauges.heap_used_bytes),
                            format_bytes(history.last_gauges.heap_used_bytes),
                            max_bytes == 0 ? "" : ", of at most " + format_bytes(max_bytes),
                            format_bytes(report.predating_bytes())));
}

std::string sampling(const analysis::Profile& profile) {
    const analysis::History& history = profile.history();
    const uint64_t interval_bytes = history.effective_interval_bytes();
    std::string text = fmt::format("{}, one per {}{}.", plural(history.allocated.samples(), "sample"),
                                   interval_bytes == 0 ? "object" : format_bytes(interval_bytes),
                                   interval_bytes == history.start.interval_bytes ? "" : " on average");
    if (const uint64_t fine_bytes = unsampled_survivors(profile).interval_bytes; fine_bytes < interval_bytes / 2)
        text += fmt::format(" What survives has one per {} or less.", format_bytes(fine_bytes));
    if (history.last_gauges.allocated_bytes != 0) {
        const analysis::Interval sampled = history.counted.estimate().bytes;
        text += fmt::format(" The JVM counted {} of allocation, where they give {} ({}).",
                            format_bytes(history.last_gauges.allocated_bytes), format_bytes(sampled.estimate),
                            bytes_range(sampled));
    }
    return paragraph("Sampling", text);
}

std::string next_steps(const Report& report) {
    std::vector<std::string> steps;
    if (report.rows.empty()) return "";
    if (const std::string_view step = output_of(report.view).next_step; !step.empty() && !report.history.is_off_heap)
        steps.emplace_back(step);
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
    for (const Note& note : notes) out(note.headline.empty() ? paragraph("Note", note.text) : "");
    if (const std::string basis = view.basis(report); !basis.empty()) out(paragraph("Basis", basis));
    out(heap(report));
    out(resident_paragraph(report.profile));
    out(sampling(report.profile));
    if (ending.is_routine) out(paragraph("Ending", ending.text));
    out(next_steps(report));
}

}  // namespace heapsnoop::render
