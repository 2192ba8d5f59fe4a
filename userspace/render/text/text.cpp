#include <fmt/core.h>

#include <ctime>

#include "analysis/views/peak.h"
#include "render/formats.h"
#include "render/labels.h"
#include "render/notes/ending.h"
#include "render/notes/notes.h"
#include "render/text/table.h"
#include "render/words.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::Report;
using analysis::View;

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

std::string peak_basis(const Report& report) {
    const auto& peak = report.profile.peak().collection();
    if (!peak) return "";
    return paragraph(
        "Basis",
        fmt::format("The heap was fullest after {}. {} is confirmed alive then, and {} may have been promoted garbage.",
                    collection_label(*peak, report.names), format_bytes(report.confirmed.bytes.estimate),
                    format_bytes(report.unchecked.bytes.estimate)));
}

std::string basis(const Report& report) {
    if (report.view == View::kAlloc || report.view == View::kGc) return "";
    if (report.view == View::kPeak) return peak_basis(report);
    const auto& young = report.history.young_basis;
    const auto& old = report.history.old_basis;
    if (!young && !old) return "";
    std::string text = fmt::format("As of {}.", collection_label(young ? *young : *old, report.names));
    if (young && old && old->start_ns != young->start_ns) {
        text += fmt::format(" Old objects were last checked by {}.", collection_label(*old, report.names));
    }
    if (report.view == View::kLive) {
        text +=
            fmt::format(" {} is confirmed, and {} is promoted and unchecked.",
                        format_bytes(report.confirmed.bytes.estimate), format_bytes(report.unchecked.bytes.estimate));
    }
    if (report.unexamined.samples != 0) {
        text += fmt::format(" {} that no collection has examined yet is left out.",
                            format_bytes(report.unexamined.bytes.estimate));
    }
    return paragraph("Basis", text);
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

std::string sampling(const analysis::History& history) {
    const uint64_t interval_bytes = history.start.interval_bytes;
    std::string text = fmt::format("{}, one per {}.", plural(history.allocated.samples(), "sample"),
                                   interval_bytes == 0 ? "object" : format_bytes(interval_bytes));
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
    if (report.view == View::kLive) steps.emplace_back("--view leaks shows which rows keep growing.");
    if (report.view == View::kLeaks) {
        steps.emplace_back("While the JVM runs, `heapsnoop why PID` shows what holds these objects.");
    }
    if (report.by() == analysis::By::kSite && !report.grouper.has_seen_app()) {
        steps.emplace_back("--by stack shows the callers, and --app PACKAGE charges rows to your own code.");
    }
    return steps.empty() ? "" : paragraph("Next", join(steps, " "));
}

void write_view(const Report& report, size_t top, const Output& out) {
    switch (report.view) {
        case View::kLifetimes:
            return write_lifetimes_table(report, top, out);
        case View::kGc:
            return write_gc_tables(report, top, out);
        case View::kLeaks:
            return write_leaks_table(report, top, out);
        default:
            return write_table(report, top, out);
    }
}

}  // namespace

void write_text(const Report& report, size_t top, const Output& out) {
    out(heading(report.history));
    const EndingText ending = describe_ending(report);
    if (!ending.is_routine) out(paragraph("Ending", ending.text));
    out(segment(report.history.start));
    out(selection(report));
    out("\n");

    // Births and collections are known even where deaths are not.
    if (!missing_evidence(report) || report.view == View::kLifetimes || report.view == View::kGc) {
        write_view(report, top, out);
        out("\n");
    }
    for (const Note& note : notes_for(report)) out(paragraph("Note", note.text));
    out(basis(report));
    out(heap(report));
    out(sampling(report.history));
    if (ending.is_routine) out(paragraph("Ending", ending.text));
    out(next_steps(report));
}

}  // namespace heapsnoop::render
