#include "tracing/record_command.h"

#include "target/discovery.h"
#include "target/launch/launch.h"
#include "target/launch/snapshots.h"
#include "target/privileges.h"
#include "tracing/command_recorders.h"
#include "util/log.h"

namespace heapsnoop::tracing {
namespace {

constexpr std::chrono::seconds kJvmStartLimit{10};

void announce_attaching(const target::SnapshotOption& option) {
    log_line(
        "{} is in {}, so the JVMs start without the helper. heapsnoop attaches where it can, and misses their first "
        "moments. If no JVM gets that option, add --from-start.",
        option.name, option.place);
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

}  // namespace

int record_command(const RecordedCommand& command, const Settings& settings) {
    target::require_tracing_privileges();
    if (settings.search) require_copy_directory(*settings.search);
    CommandRecorders recorders(settings, command.output, command.overwrite);
    const StopSignals signals;
    const auto snapshot = command.from_start ? std::nullopt : target::find_snapshot_option(command.argv);
    using enum target::Launch::Start;
    target::Launch launch(command.argv, snapshot ? kWithoutHelper : kWithHelper);
    if (snapshot) announce_attaching(*snapshot);
    target::LateLoader late;
    const auto is_ours = [&](pid_t pid) { return launch.is_ours(pid); };
    Clock::time_point deadline = settings.deadline();
    bool recording = true;
    const auto advance = [&](int awaited_fd) {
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
    while (!is_readable(launch.pidfd())) advance(launch.pidfd());

    // A start script leaves its JVM behind, and may end before that has got far enough to be seen.
    const auto expects_jvm = [&, ended = Clock::now()] {
        if (recorders.saw_jvm() || Clock::now() > ended + kJvmStartLimit) return false;
        return Clock::now() < ended + std::chrono::seconds(1) || !target::list_jvms(is_ours).empty();
    };
    while (recording && (late.is_busy() || expects_jvm())) advance(-1);
    if (recorders.has_running_jvm()) std::fputs("the command has ended, but not its JVMs. Ctrl-C stops.\n", stderr);
    while (recorders.is_recording()) advance(-1);

    if (!recorders.saw_jvm()) std::fprintf(stderr, "heapsnoop: %s\n", why_no_jvm(snapshot.has_value(), !recording));
    const int status = launch.wait();
    return status == 0 && !recorders.succeeded() ? 1 : status;
}

}  // namespace heapsnoop::tracing
