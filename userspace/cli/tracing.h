#pragma once

#include "cli/options/capture_options.h"
#include "util/signals/stop_signals.h"

namespace heapsnoop::cli {

/// Traces one running JVM until the options' deadline, a stop signal or the JVM's end.
///
/// A signal cuts short any long wait for the JVM by ending the process, as util/signals/signal_watchdog.h describes.
class Tracing {
public:
    /// Sampling is on when this returns. `jvm` and `sink` must outlive the tracing. `on_abort` runs on another
    /// thread before the process is ended that way.
    Tracing(const target::Jvm& jvm, const CaptureOptions& options, events::Sink& sink,
            std::function<void()> on_abort = {});

    /// Waits for a poll period at most, or for one of `fds`, and gives the sink what has happened. False once the
    /// deadline or a signal has come. After the JVM's end it only waits.
    bool step(std::vector<int> fds = {});

    /// Steps until that is false or the JVM has ended.
    void run(const std::function<void()>& after_step = [] {});

    /// Whether the JVM collected.
    bool collect();

    /// Ends the stream and the sampling, unless the JVM's end has done so. False if the JVM refused --gc.
    bool stop();

    /// Whether the sink has had its End.
    bool ended() const { return session_.ended(); }
    bool interrupted() const { return interrupted_; }
    const StopSignals& signals() const { return signals_; }

private:
    capture::BpfPrograms programs_;
    capture::Session session_;
    StopSignals signals_;
    Clock::time_point deadline_;
    std::function<void()> last_words_;
    bool interrupted_ = false;
};

/// Adds the flag that sets `is_refused`, for commands that call `join_daemon`.
void add_no_join(Command& command, bool& is_refused);

/// If a daemon traces `jvm`, makes a Tracing with these options begin with the live objects that it has seen.
void join_daemon(const target::Jvm& jvm, CaptureOptions& options);

/// Throws unless this process may trace and `pid_or_name` is one JVM.
target::Jvm traceable_jvm(const std::string& pid_or_name);

/// Waits for one of `fds`, the programs or `deadline`, for a poll period at most, and drains the programs.
void wait_and_drain(capture::BpfPrograms& programs, std::vector<int> fds, Clock::time_point deadline);

}  // namespace heapsnoop::cli
