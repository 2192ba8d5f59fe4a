#include <algorithm>
#include <ctime>
#include <list>

#include "cli/capture_options.h"
#include "cli/commands.h"
#include "cli/recorder.h"
#include "target/launch.h"
#include "target/privileges.h"
#include "util/stop_signals.h"
#include "util/text.h"

namespace heapsnoop::cli {
namespace {

struct RecordOptions {
    CaptureOptions capture;
    std::vector<std::string> target;
    bool is_command = false;
    std::optional<std::string> output;
    bool force = false;

    OutputFile open_output(const std::string& path) const { return {path, force ? Overwrite::kYes : Overwrite::kNo}; }
};

std::string default_name(pid_t pid) {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    char stamp[32];
    std::strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
    return fmt::format("heapsnoop-{}-{}.hsnp", stamp, pid);
}

/// "run.hsnp" becomes "run.4242.hsnp". Devices and pipes have no place for a second recording beside them.
std::string sibling_name(std::string_view first, pid_t pid) {
    if (first == "-" || first.starts_with("/dev/")) return default_name(pid);
    if (first.ends_with(".hsnp")) first = first.substr(0, first.rfind('.'));
    return fmt::format("{}.{}.hsnp", first, pid);
}

void wait_and_drain(capture::Programs& programs, std::vector<int> fds, Clock::time_point deadline) {
    fds.push_back(programs.wakeup_fd());
    wait_readable(fds, std::min(deadline, Clock::now() + capture::Session::kPollPeriod));
    programs.drain();
}

int record_running(const RecordOptions& options, const capture::Options& session) {
    target::require_tracing_privileges();
    auto jvm = std::make_unique<target::Jvm>(target::find_jvm(options.target.front()));
    OutputFile file = options.open_output(options.output.value_or(default_name(jvm->process().pid())));
    capture::Programs programs(options.capture.ring_bytes);
    Recorder recorder(programs, std::move(jvm), std::move(file), session);
    bool interrupted = false;
    const StopSignals signals;
    recorder.announce();
    const Clock::time_point deadline = options.capture.deadline();
    while (!recorder.ended() && !interrupted && Clock::now() < deadline) {
        std::vector<int> fds = recorder.fds();
        fds.push_back(signals.fd());
        wait_and_drain(programs, fds, deadline);
        recorder.service();
        interrupted = signals.take().has_value();
    }
    recorder.stop(interrupted ? events::Ending::kInterrupted : events::Ending::kDuration);
    return 0;
}

/// The recordings of all the JVMs that a command starts.
class CommandRecorders {
public:
    CommandRecorders(const RecordOptions& options, const capture::Options& session)
        : options_(options),
          session_(session),
          first_name_(options.output.value_or(default_name(getpid()))),
          first_file_(options.open_output(first_name_)),
          programs_(options.capture.ring_bytes) {}

    /// A JVM that cannot be recorded runs all the same, and the others go on being recorded.
    void add(pid_t pid) try {
        auto jvm = std::make_unique<target::Jvm>(pid);
        OutputFile file = first_file_ ? std::move(*first_file_) : options_.open_output(sibling_name(first_name_, pid));
        first_file_.reset();
        recorders_.emplace_back(programs_, std::move(jvm), std::move(file), session_).announce();
    } catch (const Error& error) {
        fmt::print(stderr, "heapsnoop: {}\n", printable(error.what()));
    }

    void wait_and_service(std::vector<int> fds, Clock::time_point deadline) {
        for (const Recorder& recorder : recorders_) std::ranges::copy(recorder.fds(), std::back_inserter(fds));
        wait_and_drain(programs_, fds, deadline);
        for (Recorder& recorder : recorders_) recorder.service();
        recorders_.remove_if([](const Recorder& recorder) { return recorder.ended(); });
    }

    void stop(events::Ending ending) {
        for (Recorder& recorder : recorders_) recorder.stop(ending);
        recorders_.clear();
    }

    bool saw_jvm() const { return !first_file_; }

private:
    const RecordOptions& options_;
    const capture::Options& session_;
    std::string first_name_;
    std::optional<OutputFile> first_file_;
    capture::Programs programs_;
    std::list<Recorder> recorders_;
};

int record_command(const RecordOptions& options, const capture::Options& session) {
    target::require_tracing_privileges();
    CommandRecorders recorders(options, session);
    const StopSignals signals;
    target::Launch launch(options.target);
    Clock::time_point deadline = options.capture.deadline();
    for (bool recording = true; !is_readable(launch.pidfd());) {
        recorders.wait_and_service({launch.arrivals_fd(), launch.pidfd(), signals.fd()}, deadline);
        if (const auto arrival = launch.accept(); arrival && recording) recorders.add(arrival->pid);
        const auto signal = signals.take();
        if (signal || Clock::now() >= deadline) {
            recorders.stop(signal ? events::Ending::kInterrupted : events::Ending::kDuration);
            recording = false;
            deadline = Clock::time_point::max();
        }
        if (signal && !signal->from_terminal) launch.signal(signal->number);
    }
    recorders.stop(events::Ending::kInterrupted);
    if (!recorders.saw_jvm()) {
        fmt::print(stderr,
                   "heapsnoop: the command started no JVM of JDK 11 or later; check that it keeps JAVA_TOOL_OPTIONS\n");
    }
    return launch.wait();
}

int run_record(const RecordOptions& options) {
    if (options.target.empty() || (!options.is_command && options.target.size() > 1)) {
        throw UsageError("record needs one JVM; give its pid or main class, or `--` and a command that starts it");
    }
    const capture::Options session = options.capture.checked();
    return options.is_command ? record_command(options, session) : record_running(options, session);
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
    command.flag("--perf-map", options->capture.session.perf_map, "Also keep /tmp/perf-PID.map current");
    command.option(
        "-o,--output", "FILE", [options](const std::string& text) { options->output = text; },
        "The recording (default: heapsnoop-DATE-TIME-PID.hsnp)");
    command.flag("--force", options->force, "Overwrite that file");
    command.action([options] { return run_record(*options); });
}

}  // namespace heapsnoop::cli
