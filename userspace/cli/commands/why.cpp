#include "tracing/why.h"

#include "cli/commands.h"
#include "cli/options/copy_options.h"
#include "cli/options/output_options.h"
#include "cli/options/row_limit.h"
#include "render/retention/retention.h"
#include "render/retention/retention_html.h"
#include "util/output/buffered_output.h"
#include "util/units.h"

namespace heapsnoop::cli {
namespace {

using WhySubject = analysis::RetentionReport::Subject;

struct WhyFormat {
    std::string_view word;
    std::array<std::string_view, 2> extensions;
    void (*write)(const analysis::RetentionReport&, size_t top, const render::Output&);
    bool needs_tree = false;
};

constexpr WhyFormat kWhyFormats[] = {
    {"text", {".txt"}, render::write_retention_text},
    {"json", {".json"}, render::write_retention_json},
    {"html", {".html"}, render::write_retention_html, true},
    {"collapsed", {".collapsed", ".folded"}, render::write_retention_collapsed, true},
};

struct WhyOptions {
    std::string target;
    tracing::SampleSource samples;
    retention::Query query;
    std::optional<std::string> class_name;
    bool tree = false, histogram = false;
    std::optional<size_t> top;
    CopyOptions copy;
    OutputOptions<WhyFormat> output{kWhyFormats};

    void check() const {
        const bool names_samples = samples.asks_to_sample() || samples.recording;
        if (int{names_samples || tree} + int{class_name.has_value()} + int{histogram} > 1) {
            throw UsageError(
                "--class, --histogram and the options for holders (--tree, --recording, -d, -i, --live) exclude each "
                "other; give one of the three");
        }
        if (samples.asks_to_sample() && samples.recording) {
            throw UsageError("sampling (-d, -i, --live) and --recording exclude each other; give one of them");
        }
        if (query.without_garbage && !histogram)
            throw UsageError("--gc applies only to --histogram; add that, or leave out --gc");
        if (!tree && output.format().needs_tree) {
            throw UsageError("only the tree has that format; add --tree, or choose text or json");
        }
        if (samples.interval_bytes && (*samples.interval_bytes < 1024 || *samples.interval_bytes > 1 << 30)) {
            throw UsageError("-i is out of range; give a size from 1k to 1g");
        }
    }

    WhySubject subject() const {
        if (tree) return WhySubject::kTree;
        if (histogram) return WhySubject::kHistogram;
        return class_name ? WhySubject::kClass : WhySubject::kSites;
    }

    size_t rows() const {
        if (top) return *top;
        if (output.format().write == render::write_retention_html) return render::kAllRows;
        if (!histogram) return 5;
        return output.format().write == render::write_retention_text ? 30 : render::kAllRows;
    }
};

int run_why(const WhyOptions& options) {
    options.check();
    retention::Query query = options.query;
    query.subject = options.subject();
    query.class_name = options.class_name.value_or("");
    query.rows = options.rows();
    query.limits = options.copy.checked();
    OutputFile file = options.output.open();
    const target::Jvm jvm(target::find_jvm(options.target));
    const analysis::RetentionReport report = tracing::search_heap(jvm, query, options.samples);
    write_buffered(file,
                   [&](const render::Output& out) { options.output.format().write(report, options.rows(), out); });
    return 0;
}

}  // namespace

void add_why(Command& root) {
    const auto options = std::make_shared<WhyOptions>();
    WhyOptions& set = *options;
    using Text = const std::string&;
    auto command = root.subcommand("why", "Show what retains the heap. This pauses the JVM while it copies that",
                                   "sudo heapsnoop why 4242 --tree           what retains a heap that is full\n"
                                   "sudo heapsnoop why 4242 --tree -o a.html the same as a page, with a flame graph\n"
                                   "sudo heapsnoop why 4242                  what holds the objects that pile up now\n"
                                   "sudo heapsnoop why 4242 --histogram      the whole heap by class\n"
                                   "sudo heapsnoop why 4242 --class Session  what holds the instances of one");
    command.required(
        "PID", [&set](Text text) { set.target = text; }, "A JVM's pid, main class or jar");
    command.flag("--tree", set.tree, "Show the largest holders and the dominator tree, with exact retained sizes");
    command.option(
        "--class", "NAME", [&set](Text text) { set.class_name = text; },
        "Start from all instances of this class or interface");
    command.flag("--histogram", set.histogram, "List the whole heap by class");
    command.flag("--gc", set.query.without_garbage,
                 "With --histogram, count only what a full collection would leave; none is run");
    command.option(
        "-d,--duration", "TIME", [&set](Text text) { set.samples.duration = parse_duration(text); },
        "Sample for this long first (default: join a running recording, or else 10s; none with --tree)");
    command.option(
        "-i,--interval", "SIZE", [&set](Text text) { set.samples.interval_bytes = parse_bytes(text); },
        "Take one sample per this many allocated bytes (default: 64k)");
    command.flag("--live", set.samples.live,
                 "If the tables of generational ZGC cannot be read, sample with handles, which keep garbage alive");
    command.option(
        "--recording", "FILE", [&set](Text text) { set.samples.recording = text; },
        "Join the running recording that writes this file");
    command.option(
        "--app", "PACKAGE", [&set](Text text) { set.query.app_packages.push_back(text); },
        "Name your own code in this package as sites and holders; may be repeated");
    set.copy.add_to(command);
    command.option(
        "--top", "N", [&set](Text text) { set.top = parse_row_limit(text); },
        "Keep the first N rows, or all with 0 (default: 5, and all in HTML; of a histogram, 30 in text and all in "
        "JSON)");
    set.output.add_to(command);
    command.action([options] { return run_why(*options); });
}

}  // namespace heapsnoop::cli
