#include <future>
#include <memory>

#include "analysis/compare/stable_names.h"
#include "analysis/views/timeline.h"
#include "cli/commands.h"
#include "cli/options/output_options.h"
#include "cli/options/row_limit.h"
#include "cli/options/selection_options.h"
#include "recording/reader.h"
#include "render/comparison.h"
#include "util/output/buffered_output.h"
#include "util/output/output_file.h"
#include "util/units.h"

namespace heapsnoop::cli {
namespace {

constexpr size_t kMostComparedRuns = 16;

struct CompareOptions {
    std::vector<std::string> recordings;
    SelectionOptions chosen;
    analysis::By by = analysis::By::kSite;
    std::optional<analysis::Per> per;
    std::optional<size_t> top;
    OutputOptions<render::ComparisonFormat> output{render::kComparisonFormats};
};

/// Each on a thread of its own. Of several errors, the first file's is thrown.
void replay_side_by_side(render::Comparison& comparison) {
    std::vector<std::future<void>> replays;
    for (size_t index = 0; index < comparison.files.size(); ++index) {
        replays.push_back(std::async([&path = comparison.files[index], &run = comparison.runs[index]] {
            analysis::StableNames renamed(run);
            recording::replay(path, renamed);
            require_range_in(run.sites);
        }));
    }
    for (std::future<void>& replay : replays) replay.get();
}

int compare(const CompareOptions& options) {
    if (options.recordings.size() < 2 || options.recordings.size() > kMostComparedRuns) {
        throw UsageError("compare takes 2 to {} recordings, as in: heapsnoop compare before.hsnp after.hsnp",
                         kMostComparedRuns);
    }
    const render::ComparisonFormat format = options.output.format();
    if (options.by != analysis::By::kSite && options.recordings.size() != 2)
        throw UsageError("changes are listed only between two recordings; give two, or leave out --by");
    if (options.by != analysis::By::kSite && format.write == render::write_comparison_html)
        throw UsageError("the page compares sites and stacks; leave out --by, or choose text or json");
    OutputFile output = options.output.open();
    analysis::Details details = analysis::compared_details();
    if (format.has_timelines)
        details.push_back(analysis::kKeep<analysis::Timeline, analysis::Timeline::Depth::kTotals>);
    render::Comparison comparison{options.recordings};
    std::vector<const analysis::Profile*> runs;
    for (const std::string& path : options.recordings) {
        if (output.is_at(path)) {
            throw UsageError("the comparison would overwrite the recording {}; give -o another name", path);
        }
        comparison.runs.emplace_back(options.chosen.app_packages, options.chosen.checked(), details,
                                     analysis::Details{}, options.by);
        runs.push_back(&comparison.runs.back().sites);
    }
    replay_side_by_side(comparison);
    comparison.flags = analysis::differing_flags(runs);
    if (runs.size() == 2) {
        const analysis::Per per = options.per.value_or(analysis::natural_unit(*runs[0], *runs[1]));
        comparison.changes = analysis::find_changes(comparison.runs[0].rows(), comparison.runs[1].rows(), per);
    }

    write_buffered(output, [&](const render::Output& out) {
        format.write(comparison, options.top.value_or(format.default_top), out);
    });
    return 0;
}

}  // namespace

void add_compare(Command& root) {
    auto options = std::make_shared<CompareOptions>();
    CompareOptions& set = *options;
    Command command = root.subcommand(
        "compare", "Show what changed between two recordings, or set several side by side",
        "heapsnoop compare before.hsnp after.hsnp                 the sites that changed by more than noise\n"
        "heapsnoop compare before.hsnp after.hsnp -o diff.html    the same, with a differential flame graph\n"
        "heapsnoop compare before.hsnp after.hsnp --by package    the packages that changed\n"
        "heapsnoop compare g1.hsnp parallel.hsnp zgc.hsnp         one program under different GC flags");
    command.rest("FILE", set.recordings, "Two or more recordings; of two, the earlier first");
    command.choice("--by", with_words(analysis::kOneLineGroupings), set.by, "What a row of changes is (default: site)");
    command.choice("--per", render::kPers, set.per,
                   "Compare allocation as rates or totals (default: run if both JVMs exited with 0, else second)");
    set.chosen.add_to(command);
    command.option(
        "--top", "N", [&set](const std::string& text) { set.top = parse_row_limit(text); },
        "Keep the N largest changes, or all with 0 (default: 10 in text, otherwise all)");
    set.output.add_to(command);
    command.action([options] { return compare(*options); });
}

}  // namespace heapsnoop::cli
