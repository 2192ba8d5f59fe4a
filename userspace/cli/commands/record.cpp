#include "cli/command_recorders.h"
#include "cli/commands.h"
#include "cli/tracing.h"
#include "target/discovery.h"
#include "target/launch/launch.h"
#include "target/launch/snapshots.h"
#include "target/privileges.h"
#include "util/terminal/status_line.h"
#include "util/text.h"

namespace heapsnoop::cli {
namespace {

constexpr std::chrono::seconds kJvmStartLimit{10};

struct RecordOptions {
    CaptureOptions capture;
    std::vector<std::string> target;
    bool is_command = false;
    bool from_start = false;
    std::optional<std::string> output;
    bool force = false;
    bool no_join = false;
};

int record_running(RecordOptions options) {
    const target::Jvm jvm = traceable_jvm(options.target.front());
    OutputFile file(options.output.value_or(default_recording_name(jvm.process().pid())), Overwrite{options.force});
    Recorder recorder(file);
    options.capture.session.on_difference = recorder.difference_log();
    if (!options.no_join) join_daemon(jvm, options.capture);
    Tracing tracing(jvm, options.capture, recorder, [&] { recorder.abandon(); });
    recorder.begin();
    {
        StatusLine status;
        tracing.run([&] { status.update([&] { return recorder.progress(); }); });
    }
    recorder.conclude(tracing.stop());
    return 0;
}

void announce_attaching(const target::SnapshotOption& option) {
    const std::string line = fmt::format(
        "{} is in {}, so the JVMs start without the helper. heapsnoop attaches where it can, and misses their first "
        "moments. If no JVM gets that option, add --from-start.",
        option.name, option.place);
    std::fprintf(stderr, "%s\n", printable(line).c_str());
}

const char* why_no_jvm(bool attaches, bool was_stopped) {
    if (was_stopped) return "the recording was stopped before any JVM started; allow more time";
    if (attaches) {
        return "no JVM of the command ran long enough to be attached to; leave that option out or, if no JVM gets it, "
               "add --from-start";
    }
    return "the command started no JVM of JDK 11 or later with the helper; check that it keeps JAVA_TOOL_OPTIONS, or, "
           "if a JVM has refused the agent for CDS dumping, start the command by itself and use `heapsnoop record PID`";
}

int record_command(const RecordOptions& options) {
    target::require_tracing_privileges();
    CommandRecorders recorders(options.capture, options.output.value_or(default_recording_name(getpid())),
                               Overwrite{options.force});
    const StopSignals signals;
    const auto snapshot = options.from_start ? std::nullopt : target::find_snapshot_option(options.target);
    using enum target::Launch::Start;
    target::Launch launch(options.target, snapshot ? kWithoutHelper : kWithHelper);
    if (snapshot) announce_attaching(*snapshot);
    target::LateLoader late;
    const auto is_ours = [&](pid_t pid) { return launch.is_ours(pid); };
    Clock::time_point deadline = options.capture.deadline();
    bool recording = true;
    const auto step = [&](int awaited_fd) {
        recorders.step({launch.arrivals_fd(), awaited_fd, signals.fd()}, deadline);
        if (const auto arrival = launch.accept(); arrival && recording) recorders.add(arrival->pid);
        if (snapshot && recording) {
            if (const auto attach = late.advance(is_ours)) recorders.add(*attach);
        }
        const auto signal = signals.take();
        if (signal || Clock::now() >= deadline) {
            recorders.stop(signal ? events::Ending::kInterrupted : events::Ending::kDuration, signals);
            recording = false;
            deadline = Clock::time_point::max();
        }
        if (signal && !signal->from_terminal) launch.signal(signal->number);
    };
    while (!is_readable(launch.pidfd())) step(launch.pidfd());

    // A start script leaves its JVM behind, and may end before that has got far enough to be seen.
    const auto expects_jvm = [&, ended = Clock::now()] {
        if (recorders.saw_jvm() || Clock::now() > ended + kJvmStartLimit) return false;
        return Clock::now() < ended + std::chrono::seconds(1) || !target::sight_jvms(is_ours).empty();
    };
    while (recording && (late.is_busy() || expects_jvm())) step(-1);
    if (recorders.has_running_jvm()) std::fputs("the command has ended, but not its JVMs. Ctrl-C stops.\n", stderr);
    while (recorders.is_recording()) step(-1);

    if (!recorders.saw_jvm()) std::fprintf(stderr, "heapsnoop: %s\n", why_no_jvm(snapshot.has_value(), !recording));
    const int status = launch.wait();
    return status == 0 && !recorders.succeeded() ? 1 : status;
}

int run_record(const RecordOptions& options) {
    if (options.target.empty() || (!options.is_command && options.target.size() > 1)) {
        throw UsageError("record needs one JVM; give its pid or main class, or `--` and a command that starts it");
    }
    options.capture.checked();
    return options.is_command ? record_command(options) : record_running(options);
}

}  // namespace

void add_record(Command& root) {
    const auto options = std::make_shared<RecordOptions>();
    auto command = root.subcommand("record", "Record which code allocates and keeps objects in a JVM",
                                   "sudo heapsnoop record 4242 -d 60s --gc\n"
                                   "sudo heapsnoop record -o run.hsnp -- java -jar app.jar");
    command.rest("PID|COMMAND", options->target, "A JVM's pid, main class or jar; or, after --, a command to run");
    options->is_command = command.has_dashes();
    options->capture.add_to(command);
    command.flag("--gc", options->capture.session.collect_at_end,
                 "Force a full collection at the end, to confirm what is live. This pauses the JVM");
    command.flag(
        "--from-start", options->from_start,
        "Start a command's JVMs with the helper even if its scripts mention an option that dumps a CDS archive");
    add_no_join(command, options->no_join);
    command.flag("--perf-map", options->capture.session.perf_map, "Also keep /tmp/perf-PID.map current");
    command.option(
        "-o,--output", "FILE", [options](const std::string& text) { options->output = text; },
        "The recording (default: heapsnoop-DATE-TIME-PID.hsnp)");
    command.flag("--force", options->force, "Overwrite that file");
    command.action([options] { return run_record(*options); });
}

}  // namespace heapsnoop::cli
