#include "analysis/report.h"

#include <unistd.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "cli/commands.h"
#include "cli/options/row_limit.h"
#include "cli/options/selection_options.h"
#include "recording/read_ahead.h"
#include "render/formats.h"
#include "render/html/html.h"
#include "render/notes/ending.h"
#include "render/notes/notes.h"
#include "render/pprof/pprof.h"
#include "render/words.h"
#include "util/output/buffered_output.h"
#include "util/output/output_file.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::cli {
namespace {

struct Format {
    void (*write)(const analysis::Report&, size_t top, const render::Output&);  // none for the page
    std::array<std::string_view, 3> extensions;
    analysis::By default_grouping;
    size_t default_top;
    bool holds_notes;
    bool has_timeline = false;
    bool is_pprof = false;
};

/// Of two extensions that match, the first counts.
constexpr auto kFormats = std::to_array<render::Word<Format>>({
    {"text", {render::write_text, {".txt"}, analysis::By::kSite, 10, true}},
    {"trace", {render::write_trace, {".trace.json", ".trace"}, analysis::By::kSite, 10, false, true}},
    {"json", {render::write_json, {".json"}, analysis::By::kSite, render::kAllRows, true}},
    {"html", {nullptr, {".html"}, analysis::By::kSite, render::kAllRows, true}},
    {"collapsed", {render::write_collapsed, {".collapsed", ".folded"}, analysis::By::kStack, render::kAllRows, false}},
    {"pprof",
     {render::write_pprof,
      {".pb.gz", ".pprof", ".pprof.gz"},
      analysis::By::kStack,
      render::kAllRows,
      false,
      false,
      true}},
});

struct ReportOptions {
    std::string recording;
    analysis::View view = analysis::View::kLive;
    std::optional<analysis::By> by;
    analysis::Measure sort = analysis::Measure::kBytes;
    SelectionOptions chosen;
    std::optional<size_t> top;
    std::optional<Format> format;
    std::string output = "-";
    bool force = false;
};

Format format_implied_by(std::string_view path) {
    const auto matches = [path](std::string_view extension) { return !extension.empty() && path.ends_with(extension); };
    for (const auto& [word, format] : kFormats) {
        if (std::ranges::any_of(format.extensions, matches)) return format;
    }
    return kFormats.front().second;
}

void print_notes(const analysis::Report& report) {
    const render::EndingText ending = render::describe_ending(report);
    if (!report.history.end) fmt::print(stderr, "{}\n", printable(ending.text));
    for (const render::Note& note : render::notes_for(report)) fmt::print(stderr, "{}\n", printable(note.text));
}

bool is_at_terminal(const OutputFile& output) {
    const auto is_that_terminal = [&](int fd) {
        return isatty(fd) == 1 && output.is_at(fmt::format("/dev/fd/{}", fd));
    };
    return output.is_at("/dev/tty") || std::ranges::any_of(std::array{0, 1, 2}, is_that_terminal);
}

void require_fit_for_pprof(analysis::View view, const OutputFile& output) {
    if (!render::fits_pprof(view)) {
        throw UsageError(
            "pprof has no sample type for the view {}; choose live, alloc, peak or leaks, or --format collapsed",
            render::word_for(view, render::kViews));
    }
    if (is_at_terminal(output)) throw UsageError("pprof is binary and would garble the terminal; add -o heap.pb.gz");
}

analysis::Details details_of(const Format& format, analysis::View view) {
    analysis::Details details = details_for(view);
    if (!format.has_timeline) return details;
    details.lifetimes = false;  // that view only chooses the rows
    details.collections = details.timeline = true;
    if (view != analysis::View::kGc) details.collection_depth = analysis::CollectionDepth::kLargestRows;
    return details;
}

/// The page holds every view, so it needs more than one report.
int report_page(const ReportOptions& options, OutputFile& output) {
    if (options.by || options.top) throw UsageError("the page holds every site and stack; leave out --by and --top");
    analysis::SiteAndStackProfile survey(options.chosen.app_packages, options.chosen.checked(),
                                         render::kPageSiteDetails, render::kPageStackDetails);
    recording::replay_reading_ahead(options.recording, survey);
    require_range_in(survey.sites);
    write_buffered(output,
                   [&](const render::Output& out) { render::write_html(survey, options.view, options.sort, out); });
    return 0;
}

int report(const ReportOptions& options) {
    const Format format = options.format.value_or(format_implied_by(options.output));
    OutputFile output(options.output, Overwrite{options.force});
    if (output.is_at(options.recording)) {
        throw UsageError("the report would overwrite the recording {}; give -o another name", options.recording);
    }
    if (format.write == nullptr) return report_page(options, output);
    if (format.is_pprof) require_fit_for_pprof(options.view, output);

    analysis::Profile profile({options.by.value_or(format.default_grouping), options.chosen.app_packages},
                              options.chosen.checked(), details_of(format, options.view));
    recording::replay_reading_ahead(options.recording, profile);
    require_range_in(profile);
    const analysis::Report report(profile, options.view, options.sort);

    const size_t top = options.top.value_or(format.default_top);
    write_buffered(output, [&](const render::Output& out) { format.write(report, top, out); });
    if (!format.holds_notes) print_notes(report);
    return 0;
}

}  // namespace

void add_report(Command& root) {
    auto options = std::make_shared<ReportOptions>();
    ReportOptions& set = *options;
    Command command = root.subcommand(
        "report", "Show what a recording holds: live objects, allocations, leaks, lifetimes or collections",
        "heapsnoop report app.hsnp                              which lines hold the heap\n"
        "heapsnoop report app.hsnp -o app.html                  one page with the finding, flame graphs and timelines\n"
        "heapsnoop report app.hsnp --view leaks                 which of them keep growing\n"
        "heapsnoop report app.hsnp --view gc --from 1m          what each collection freed and promoted\n"
        "heapsnoop report app.hsnp --app com.example            charge rows to your own code\n"
        "heapsnoop report app.hsnp --by stack --top 3           how those lines were reached\n"
        "heapsnoop report app.hsnp --view alloc -o app.folded   input for a flame graph\n"
        "heapsnoop report app.hsnp -o app.pb.gz                 input for pprof\n"
        "heapsnoop report app.hsnp -o app.trace.json            a timeline for Perfetto");
    command.required(
        "FILE", [&set](const std::string& path) { set.recording = path; }, "The recording");
    command.choice("--view", render::kViews, set.view, "What to show (default: live)");
    command.choice("--by", render::kGroupings, set.by, "What a row is (default: site; stack in collapsed and pprof)");
    command.choice("--sort", render::kMeasures, set.sort, "The order of rows (default: bytes)");
    set.chosen.add_to(command);
    command.option(
        "--top", "N", [&set](const std::string& text) { set.top = parse_row_limit(text); },
        "Keep the first N rows, or all with 0 (default: 10 in text and trace, otherwise all)");
    command.choice("--format", kFormats, set.format, "Default: text, or what the extension of -o implies");
    command.option(
        "-o,--output", "FILE", [&set](const std::string& path) { set.output = path; }, "Write to this file");
    command.flag("--force", set.force, "Overwrite that file if it exists");
    command.action([options] { return report(*options); });
}

}  // namespace heapsnoop::cli
