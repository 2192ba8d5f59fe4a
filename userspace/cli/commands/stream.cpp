#include "cli/commands.h"
#include "cli/options/capture_options.h"
#include "render/json/event_lines.h"
#include "tracing/tracer.h"
#include "util/output/queued_output.h"

namespace heapsnoop::cli {
namespace {

struct StreamOptions {
    CaptureOptions capture;
    std::string jvm;
    analysis::Selection selection;
    /// Holds the lines of one collection that moves or frees every watched object.
    uint64_t queue_bytes = 16 << 20;
};

int run_stream(const StreamOptions& options) {
    const tracing::Settings settings = options.capture.checked();
    const target::Jvm jvm = tracing::traceable_jvm(options.jvm);
    QueuedOutput output(options.queue_bytes);
    render::EventLines lines(output, options.queue_bytes / 2, options.selection);
    tracing::Tracer tracer(jvm, settings, lines);
    tracer.run([&] { output.flush(); });
    tracer.stop();
    output.finish(tracer.signals(), tracer.interrupted());
    return 0;
}

}  // namespace

void add_stream(Command& root) {
    const auto options = std::make_shared<StreamOptions>();
    auto command = root.subcommand("stream", "Print a JSON line for each sampled allocation, move, free and collection",
                                   "sudo heapsnoop stream 4242 -d 10s > events.jsonl\n"
                                   "sudo heapsnoop stream 4242 --class com.example.Order --thread 'http-*'\n"
                                   "sudo heapsnoop stream 4242 | jq 'select(.to == \"old\")'");
    command.required("PID", into(options->jvm), kJvmHelp);
    const auto including = [options](const char* kind) {
        return [options, kind](const std::string& text) {
            options->selection.include.push_back(analysis::Pattern::parse(kind + text));
        };
    };
    command.option("--class", "PATTERN", including("class:"),
                   "Only objects of this class or package; * stands for any text; may be repeated");
    command.option("--thread", "PATTERN", including("thread:"), "Only objects that this thread allocated; likewise");
    options->capture.add_to(command);
    command.option(
        "--queue", "SIZE",
        [options](const std::string& text) { options->queue_bytes = parse_bytes_within(text, 64 << 10, 1 << 30); },
        "Keep this much for a slow reader; more is dropped and counted (default: 16m)");
    command.action([options] { return run_stream(*options); });
}

}  // namespace heapsnoop::cli
