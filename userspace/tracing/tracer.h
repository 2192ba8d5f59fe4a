#pragma once

#include "tracing/record_search.h"
#include "tracing/settings.h"
#include "util/signals/stop_signals.h"

namespace heapsnoop::tracing {

/// Traces one running JVM until the settings' deadline, a stop signal or the JVM's end.
///
/// A signal cuts short any long wait for the JVM by ending the process, as util/signals/signal_watchdog.h describes.
class Tracer {
public:
    /// Sampling is on when this returns. `jvm` and `sink` must outlive the tracer. `on_abort` runs on another
    /// thread before the process is ended that way.
    Tracer(const target::Jvm& jvm, const Settings& settings, events::Sink& sink, std::function<void()> on_abort = {});

    /// Waits for a poll period at most, or for one of `fds`, and gives the sink what has happened. False once the
    /// deadline or a signal has come. After the JVM's end it only waits.
    bool step(std::vector<int> fds = {});

    /// Steps until that is false or the JVM has ended.
    void run(const std::function<void()>& after_step);

    /// Whether the JVM collected.
    bool collect();

    /// Ends the stream and the sampling, unless the JVM's end has done so. False if the JVM refused --gc.
    bool stop();

    /// Whether the sink has had its End.
    bool ended() const { return session_.ended(); }
    bool interrupted() const { return interrupted_; }
    const StopSignals& signals() const { return signals_; }

private:
    void measure_heap(const Settings& settings);

    capture::Options options_;
    capture::BpfPrograms programs_;
    RecordSearch search_;
    capture::Session session_;
    StopSignals signals_;
    Clock::time_point deadline_;
    Clock::time_point interim_due_ = Clock::time_point::max();
    std::function<void()> on_abort_;
    bool interrupted_ = false;
};

/// Throws unless this process may trace and `pid_or_name` is one JVM.
target::Jvm traceable_jvm(const std::string& pid_or_name);

/// Says on stderr what a session that has just begun will not be able to show.
void warn_of_limits(const capture::Session& session, const Settings& settings);

}  // namespace heapsnoop::tracing
