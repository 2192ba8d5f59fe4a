#pragma once

#include <list>

#include "target/launch/late_loader.h"
#include "tracing/console_recorder.h"
#include "tracing/record_search.h"
#include "tracing/settings.h"
#include "util/signals/stop_signals.h"

namespace heapsnoop::tracing {

/// The recordings of all the JVMs that a command starts. The first that is recorded gets `name`, and the others get
/// names beside it. A recording that fails is dropped with a message, and nothing here abandons the command.
class CommandRecorders {
public:
    CommandRecorders(const Settings& settings, const std::string& name, Overwrite overwrite);

    /// A JVM that cannot be recorded runs all the same, and the others go on being recorded.
    void add(pid_t pid);
    void add(const target::LateLoader::Outcome& attach);

    /// Waits for a poll period at most, or for one of `fds`, and concludes the recordings whose JVMs have ended.
    void step(std::vector<int> fds, Clock::time_point deadline);

    /// Concludes all recordings. A signal cuts that short, as util/signals/signal_watchdog.h describes.
    void stop(events::Ending ending, const StopSignals& signals);

    bool saw_jvm() const { return saw_jvm_; }
    bool is_recording() const { return !recordings_.empty(); }
    /// Whether a JVM that is being recorded has not yet ended.
    bool has_running_jvm() const;
    /// Whether a recording began, and all output was written.
    bool succeeded() const { return !first_file_ && !has_failed_; }

private:
    struct Recording : events::Sink {
        Recording(capture::BpfPrograms& programs, pid_t pid, std::shared_ptr<OutputFile> output,
                  const Settings& settings);

        void accept(const events::Event& event) override;
        std::vector<int> fds() const;
        bool ended() const { return failure || session.ended(); }
        /// Concludes the recording if its JVM has ended.
        void service();
        /// Does nothing after a failure.
        void attempt(const std::function<void()>& action);

        std::optional<std::string> failure;
        std::optional<uint64_t> collection_due_ns;  // with --gc, until the JVM has collected by itself
        target::Jvm jvm;
        std::shared_ptr<OutputFile> file;
        ConsoleRecorder recorder;
        RecordSearch search;
        capture::Session session;
    };

    void remove_finished();

    Settings settings_;
    std::string first_name_;
    Overwrite overwrite_;
    std::shared_ptr<OutputFile> first_file_;  // until a recording has begun in it
    capture::BpfPrograms programs_;
    std::list<Recording> recordings_;
    bool saw_jvm_ = false;
    bool has_failed_ = false;
};

}  // namespace heapsnoop::tracing
