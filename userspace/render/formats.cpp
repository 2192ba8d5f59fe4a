#include "render/formats.h"

#include <malloc.h>

#include "analysis/both_memories.h"
#include "analysis/rows/memory_filter.h"
#include "analysis/views/collection_log.h"
#include "analysis/views/timeline.h"
#include "render/html/html.h"
#include "render/jfr/exporter.h"
#include "render/notes/ending.h"
#include "render/views/view_output.h"
#include "util/error.h"
#include "util/text.h"

namespace heapsnoop::render {
namespace {

using analysis::By;

/// A format that shows the rows of one view.
struct RowFormat {
    void (*write)(const analysis::Report&, size_t top, const Output&) = nullptr;
    By default_by = By::kSite;
    size_t default_top = kAllRows;
    analysis::Details (*details)(const analysis::View&) = details_for;
    bool holds_notes = false;
};

std::vector<std::string> notes_beside(const analysis::Report& report) {
    std::vector<std::string> notes;
    if (!report.history.end) notes.push_back(describe_ending(report).text);
    for (const Note& note : notes_for(report)) notes.push_back(note.text);
    return notes;
}

template <const RowFormat& kFormat>
std::vector<std::string> write_one_view(const ReportRequest& request, const Output& out) {
    analysis::Profile profile({request.by.value_or(kFormat.default_by), request.app_packages}, request.selection,
                              kFormat.details(request.view));
    request.replay(profile, profile);
    const analysis::Report report(profile, request.view, request.sort);
    kFormat.write(report, request.top.value_or(kFormat.default_top), out);
    return kFormat.holds_notes ? std::vector<std::string>() : notes_beside(report);
}

/// In a trace, the view only chooses the rows.
analysis::Details trace_details(const analysis::View& view) {
    analysis::Details details{analysis::kKeep<analysis::CollectionLog, analysis::CollectionLog::Depth::kLargestRows>,
                              analysis::kKeep<analysis::Timeline>};
    if (view.detail) details.insert(details.begin(), *view.detail);
    return details;
}

void check_pprof_request(const ReportRequest& request) {
    if (output_of(request.view).pprof_type != ViewOutput::PprofType::kNone) return;
    std::vector<std::string> words;
    for (const ViewOutput* output : kViews) {
        if (output->pprof_type != ViewOutput::PprofType::kNone) words.emplace_back(output->view.word);
    }
    throw UsageError("pprof has no sample type for the view {}; choose {} or {}, or --format collapsed",
                     request.view.word, join({words.begin(), words.end() - 1}, ", "), words.back());
}

void check_page_request(const ReportRequest& request) {
    if (request.by || request.top) throw UsageError("the page holds every site and stack; leave out --by and --top");
}

std::vector<std::string> write_all_views(const ReportRequest& request, const Output& out) {
    // By default glibc keeps the blocks that the large tables have outgrown, which adds a tenth to the peak.
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
    analysis::BothMemories<analysis::SiteAndStackProfile> memories([&](bool off_heap) {
        analysis::Selection selection = request.selection;
        selection.off_heap = off_heap;
        return make_page_profiles(request.app_packages, selection);
    });
    request.replay(memories, memories.heap().stacks);
    if (request.selection.off_heap) {
        analysis::require_off_heap_samples(memories.heap().stacks.history().start);
        write_html(*memories.off_heap(), request.view, request.sort, out, &memories.heap());
    } else {
        write_html(memories.heap(), request.view, request.sort, out, memories.off_heap());
    }
    return {};
}

void check_jfr_request(const ReportRequest& request) {
    using analysis::View;
    if (request.by || request.top) {
        throw UsageError("a JFR file holds every sample, and its reader makes the rows; leave out --by and --top");
    }
    if (request.view == View::kLive || request.view == View::kAlloc || request.view == View::kGc) return;
    throw UsageError(
        "JFR has no event for the view {}; leave out --view to get allocations, live objects and collections",
        request.view.word);
}

/// The view only chooses the notes.
std::vector<std::string> write_jfr(const ReportRequest& request, const Output& out) {
    const auto exporter = std::make_shared<jfr::Exporter>(request.selection, request.app_packages, out);
    analysis::Profile profile({By::kSite, request.app_packages}, request.selection, details_for(request.view),
                              exporter);
    request.replay(profile, profile);
    exporter->finish(profile);
    return notes_beside({profile, request.view, request.sort});
}

constexpr RowFormat kTextRows{.write = write_text, .default_top = 10, .holds_notes = true};
constexpr RowFormat kTraceRows{.write = write_trace, .default_top = 10, .details = trace_details};
constexpr RowFormat kJsonRows{.write = write_json, .holds_notes = true};
constexpr RowFormat kCollapsedRows{.write = write_collapsed, .default_by = By::kStack};
constexpr RowFormat kPprofRows{.write = write_pprof, .default_by = By::kStack};

constexpr Format kFormats[] = {
    {.word = "text", .extensions = {".txt"}, .write = write_one_view<kTextRows>},
    {.word = "trace", .extensions = {".trace.json", ".trace"}, .write = write_one_view<kTraceRows>},
    {.word = "json", .extensions = {".json"}, .write = write_one_view<kJsonRows>},
    {.word = "html", .extensions = {".html"}, .check = check_page_request, .write = write_all_views},
    {.word = "collapsed", .extensions = {".collapsed", ".folded"}, .write = write_one_view<kCollapsedRows>},
    {.word = "pprof",
     .extensions = {".pb.gz", ".pprof", ".pprof.gz"},
     .check = check_pprof_request,
     .write = write_one_view<kPprofRows>,
     .is_binary = true},
    {.word = "jfr", .extensions = {".jfr"}, .check = check_jfr_request, .write = write_jfr, .is_binary = true},
};

}  // namespace

std::span<const Format> report_formats() { return kFormats; }

}  // namespace heapsnoop::render
