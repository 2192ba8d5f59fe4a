#include <fmt/core.h>

#include <charconv>

#include "render/comparison.h"
#include "render/labels.h"
#include "render/notes/ending.h"
#include "render/notes/notes.h"
#include "render/text/table.h"
#include "util/terminal/columns.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

std::string compared_amount(const std::optional<analysis::Interval>& bytes, std::string_view unit) {
    if (!bytes) return "unknown";
    if (bytes->estimate == 0) return fmt::format("under {}{}", format_bytes(bytes->high), unit);
    return fmt::format("{}{} {}", format_bytes(bytes->estimate), unit, error_bar(*bytes));
}

/// Sizes are shortened only where nothing is rounded away.
std::string flag_cell(const std::string& name, const std::optional<std::string>& value) {
    constexpr uint64_t kMiB = 1 << 20;
    if (!value) return "default";
    uint64_t bytes = 0;
    std::from_chars(value->data(), value->data() + value->size(), bytes);
    const bool is_size = name.ends_with("Size") && bytes != 0 && bytes % kMiB == 0;
    return is_size ? fmt::format("{} MiB", bytes / kMiB) : *value;
}

std::vector<std::pair<const char*, std::string>> figure_cells(const analysis::Profile& profile) {
    const analysis::RunFigures run(profile);
    const events::Start& start = profile.history().start;
    if (profile.history().is_off_heap) {
        return {{"Java", start.java_version},
                {"Duration", time_label(run.duration_ns)},
                {"Allocated off the heap", compared_amount(run.allocated_bytes, "")},
                {"Allocation rate", compared_amount(run.allocated_bytes_per_s, "/s")},
                {"Live at the end", compared_amount(run.live_bytes, "")}};
    }
    return {{"Collector", std::string(word_for(start.collector, kCollectors))},
            {"Java", start.java_version},
            {"Heap limit", start.heap_max_bytes == 0 ? "unknown" : format_bytes(start.heap_max_bytes)},
            {"Duration", time_label(run.duration_ns)},
            {"Allocated", compared_amount(run.allocated_bytes, "")},
            {"Allocation rate", compared_amount(run.allocated_bytes_per_s, "/s")},
            {"Born in a TLAB", share_label(run.in_tlab)},
            {"Promoted", share_label(run.promoted)},
            {"Promotion rate", compared_amount(run.promoted_bytes_per_s, "/s")},
            {"Live at the end", compared_amount(run.live_bytes, "")},
            {"Collections", std::to_string(run.collections)},
            {"Paused", fmt::format("{} ({})", time_label(run.paused_ns), percent(run.paused_ns, run.duration_ns))},
            {"Median pause", time_label(run.median_pause_ns)},
            {"Longest pause", time_label(run.longest_pause_ns)}};
}

void write_aligned(std::vector<std::vector<std::string>> rows, const Output& out) {
    std::vector<size_t> widths(rows.front().size());
    for (auto& row : rows) {
        for (size_t column = 0; std::string & cell : row) {
            cell = printable(cell);
            widths[column] = std::max(widths[column], columns_of(cell));
            ++column;
        }
    }
    for (const auto& row : rows) {
        for (size_t column = 0; column + 1 < row.size(); ++column) out(padded(row[column], widths[column] + 2));
        out(row.back() + "\n");
    }
}

void write_changes(const analysis::Changes& changes, size_t top, const Output& out) {
    out("\n" + changes_title(changes) + "\n");
    if (changes.sites.empty()) return;
    const char* unit = changes.per == analysis::Per::kSecond ? "/s" : "";
    const auto with_sign = [](int64_t bytes) { return (bytes < 0 ? "-" : "+") + format_bytes(std::abs(bytes)); };
    std::vector<std::vector<std::string>> rows{{"change", "(95%)", "before", "after", std::string(changes.by.heading)}};
    for (const analysis::SiteChange& site : first_of(changes.sites, top)) {
        rows.push_back({with_sign(site.estimate) + unit, with_sign(site.low) + " to " + with_sign(site.high),
                        format_bytes(site.before.estimate) + unit, format_bytes(site.after.estimate) + unit,
                        row_label(site.key, changes.by, *site.names)});
    }
    write_aligned(std::move(rows), out);
    if (top < changes.sites.size())
        out(fmt::format("and {}\n", plural(changes.sites.size() - top, fmt::format("more {}", changes.by.word))));
}

}  // namespace

std::vector<std::vector<std::string>> comparison_table(const Comparison& comparison) {
    std::vector<std::vector<std::string>> rows{{""}};
    rows[0].insert(rows[0].end(), comparison.files.begin(), comparison.files.end());
    for (const analysis::DifferingFlag& flag : comparison.flags) {
        rows.push_back({"-XX:" + flag.name});
        for (size_t run = 0; run < flag.values.size(); ++run) {
            rows.back().push_back(flag_cell(flag.name, flag.values[run]) +
                                  (flag.is_ergonomic[run] ? " (chosen by the JVM)" : ""));
        }
    }
    for (const analysis::SiteAndStackProfile& run : comparison.runs) {
        for (size_t row = 1 + comparison.flags.size(); const auto& [heading, cell] : figure_cells(run.sites)) {
            if (row == rows.size()) rows.push_back({heading});
            rows[row++].push_back(cell);
        }
    }
    return rows;
}

std::vector<std::string> run_cautions(const analysis::Profile& run) {
    const analysis::Report live(run, analysis::View::kLive, analysis::Measure::kBytes);
    std::vector<std::string> cautions;
    if (!live.history.end || live.history.out_of_memory_errors != 0) cautions.push_back(describe_ending(live).text);
    for (const Note& note : notes_for(live)) {
        if (note.kind != "thin") cautions.push_back(note.text);
    }
    return cautions;
}

std::string changes_title(const analysis::Changes& changes) {
    const char* allocation = changes.per == analysis::Per::kSecond ? "Allocation per second" : "Allocation per run";
    return fmt::format("{}: {} of {} changed by more than noise",
                       changes.view.counts_allocations ? allocation : "Live bytes",
                       changes.sites.empty() ? "none" : std::to_string(changes.sites.size()),
                       plural(changes.compared_sites, changes.by.word));
}

void write_comparison_text(const Comparison& comparison, size_t top, const Output& out) {
    write_aligned(comparison_table(comparison), out);
    for (const analysis::Changes& changes : comparison.changes) write_changes(changes, top, out);
    std::string notes;
    for (size_t run = 0; run < comparison.runs.size(); ++run) {
        for (const std::string& caution : run_cautions(comparison.runs[run].sites)) {
            notes += paragraph("Note", comparison.files[run] + ": " + caution);
        }
    }
    const auto has_forced = [](const analysis::SiteAndStackProfile& run) {
        const analysis::History& history = run.sites.history();
        return !history.is_off_heap &&
               (history.begins_with_forced_gc || (history.last_collection && history.last_collection->forced));
    };
    if (std::ranges::any_of(comparison.runs, has_forced))
        notes += paragraph("Note", "The counts and pauses leave out the collections that heapsnoop forced.");
    if (!notes.empty()) out("\n" + notes);
}

}  // namespace heapsnoop::render
