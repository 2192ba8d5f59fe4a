#include "analysis/report.h"

#include <unistd.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "cli/commands.h"
#include "cli/options/output_options.h"
#include "cli/options/row_limit.h"
#include "cli/options/selection_options.h"
#include "recording/read_ahead.h"
#include "render/formats.h"
#include "render/views/view_output.h"
#include "render/words.h"
#include "util/output/buffered_output.h"
#include "util/output/output_file.h"
#include "util/text.h"

namespace heapsnoop::cli {
namespace {

struct ReportOptions {
    std::string recording;
    render::ReportRequest request;
    SelectionOptions chosen;
    OutputOptions<render::Format> output{render::report_formats()};
};

bool is_at_terminal(const OutputFile& output) {
    const auto is_that_terminal = [&](int fd) {
        return isatty(fd) == 1 && output.is_at(fmt::format("/dev/fd/{}", fd));
    };
    return output.is_at("/dev/tty") || std::ranges::any_of(std::array{0, 1, 2}, is_that_terminal);
}

int report(const ReportOptions& options) {
    const render::Format format = options.output.format();
    OutputFile output = options.output.open();
    if (output.is_at(options.recording)) {
        throw UsageError("the report would overwrite the recording {}; give -o another name", options.recording);
    }
    render::ReportRequest request = options.request;
    format.check(request);
    if (format.is_binary && is_at_terminal(output)) {
        throw UsageError("{} is binary and would garble the terminal; add -o heap{}", format.word,
                         format.extensions[0]);
    }
    request.app_packages = options.chosen.app_packages;
    request.selection = options.chosen.checked();
    if (request.selection.off_heap && request.view == analysis::View::kGc) {
        throw UsageError("collections free nothing off the heap; leave out --off-heap, or choose --view garbage");
    }
    request.replay = [&](events::Sink& sink, const analysis::Profile& profile) {
        recording::replay_reading_ahead(options.recording, sink);
        require_range_in(profile);
    };

    std::vector<std::string> notes;
    write_buffered(output, [&](const render::Output& out) { notes = format.write(request, out); });
    for (const std::string& note : notes) fmt::print(stderr, "{}\n", printable(note));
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
        "heapsnoop report app.hsnp --off-heap                   which lines hold memory from malloc and mmap\n"
        "heapsnoop report app.hsnp --app com.example            charge rows to your own code\n"
        "heapsnoop report app.hsnp --by stack --top 3           how those lines were reached\n"
        "heapsnoop report app.hsnp --view alloc --by method     which methods allocate most\n"
        "heapsnoop report app.hsnp --view alloc -o app.folded   input for a flame graph\n"
        "heapsnoop report app.hsnp -o app.jfr                   input for JDK Mission Control and `jfr`\n"
        "heapsnoop report app.hsnp -o app.pb.gz                 input for pprof\n"
        "heapsnoop report app.hsnp -o app.trace.json            a timeline for Perfetto");
    command.required(
        "FILE", [&set](const std::string& path) { set.recording = path; }, "The recording");
    const auto view_of = [](const render::ViewOutput* output) { return output->view; };
    command.choice("--view", with_words(std::views::transform(render::kViews, view_of)), set.request.view,
                   "What to show (default: live)");
    command.choice("--by", with_words(analysis::kGroupings), set.request.by,
                   "What a row is (default: site; stack in collapsed and pprof)");
    command.choice("--sort", render::kMeasures, set.request.sort, "The order of rows (default: bytes)");
    set.chosen.add_to(command);
    command.option(
        "--top", "N", [&set](const std::string& text) { set.request.top = parse_row_limit(text); },
        "Keep the first N rows, or all with 0 (default: 10 in text and trace, otherwise all)");
    set.output.add_to(command);
    command.action([options] { return report(*options); });
}

}  // namespace heapsnoop::cli
