#include "cli/commands.h"
#include "cli/options/capture_options.h"
#include "cli/options/copy_options.h"
#include "cli/options/extensions.h"
#include "tracing/console_recorder.h"
#include "tracing/file_names.h"
#include "tracing/record_command.h"
#include "tracing/tracer.h"
#include "util/terminal/status_line.h"

namespace heapsnoop::cli {
namespace {

struct RecordOptions {
    CaptureOptions capture;
    std::vector<std::string> target;
    bool is_command = false;
    bool from_start = false;
    std::optional<std::string> output;
    bool force = false;
    bool why = false;
    CopyOptions copy;

    std::string output_for(pid_t pid) const { return output.value_or(tracing::default_recording_name(pid)); }
};

void record_running(const RecordOptions& options, tracing::Settings settings) {
    const target::Jvm jvm = tracing::traceable_jvm(options.target.front());
    if (settings.search) tracing::require_searchable(jvm, *settings.search);
    OutputFile file(options.output_for(jvm.process().pid()), Overwrite{options.force});
    tracing::ConsoleRecorder recorder(file);
    settings.session = recorder.showing_differences(settings.session);
    tracing::Tracer tracer(jvm, settings, recorder, [&] { recorder.abandon(); });
    recorder.begin();
    {
        StatusLine status;
        tracer.run([&] { status.update([&] { return recorder.progress(); }); });
    }
    recorder.conclude(tracer.stop());
}

int run_record(const RecordOptions& options) {
    if (options.target.empty() || (!options.is_command && options.target.size() > 1)) {
        throw UsageError("record needs one JVM; give its pid or main class, or `--` and a command that starts it");
    }
    if (options.output) require_recording_name(*options.output);
    tracing::Settings settings = options.capture.checked();
    if (options.why) {
        settings.search = options.copy.checked();
    } else if (options.copy.max_pause || options.copy.directory) {
        throw UsageError("--max-pause and --copy-dir apply only to a search; add --why");
    }
    if (options.is_command) {
        return tracing::record_command(
            {options.target, options.output_for(getpid()), Overwrite{options.force}, options.from_start}, settings);
    }
    record_running(options, settings);
    return 0;
}

}  // namespace

void add_record(Command& root) {
    const auto options = std::make_shared<RecordOptions>();
    auto command = root.subcommand("record", "Record which code allocates and keeps objects in a JVM",
                                   "sudo heapsnoop record 4242 -d 60s --gc\n"
                                   "sudo heapsnoop record 4242 -d 60s --why\n"
                                   "sudo heapsnoop record 4242 -d 60s --off-heap --gc\n"
                                   "sudo heapsnoop record -o run.hsnp -- java -jar app.jar");
    command.rest("PID|COMMAND", options->target, "A JVM's pid, main class or jar; or, after --, a command to run");
    options->is_command = command.has_dashes();
    options->capture.add_to(command);
    command.flag("--gc", options->capture.given.session.collect_at_end,
                 "Force full collections after an attach and at the end, to confirm what is live. They pause the JVM");
    command.flag("--why", options->why,
                 "Keep what retains the heap at the end, or at an OutOfMemoryError. This pauses the JVM");
    options->copy.add_to(command);
    command.flag(
        "--from-start", options->from_start,
        "Start a command's JVMs with the helper even if its scripts mention an option that dumps a CDS archive");
    options->capture.add_joining_to(command);
    command.flag("--perf-map", options->capture.given.session.perf_map, "Also keep /tmp/perf-PID.map current");
    command.option("-o,--output", "FILE", into(options->output),
                   "The recording (default: heapsnoop-DATE-TIME-PID.hsnp, numbered if that exists)");
    command.flag("--force", options->force, "Overwrite that file");
    command.action([options] { return run_record(*options); });
}

}  // namespace heapsnoop::cli
