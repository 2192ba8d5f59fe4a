#pragma once

#include <list>

#include "cli/options/capture_options.h"
#include "cli/recorder.h"
#include "target/launch/late_loader.h"
#include "util/signals/stop_signals.h"

namespace heapsnoop::cli {

/// The recordings of all the JVMs that a command starts. The first that is recorded gets `name`, and the others get
/// names beside it. A recording that fails is dropped with a message, and nothing here abandons the command.
class CommandRecorders {
public:
    CommandRecorders(const CaptureOptions& options, const std::string& name, Overwrite overwrite);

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
                  capture::Options options);

        void accept(const events::Event& event) override;
        /// Does nothing after a failure.
        void attempt(const std::function<void()>& action);

        std::optional<std::string> failure;
        target::Jvm jvm;
        std::shared_ptr<OutputFile> file;
        Recorder recorder;
        capture::Session session;
    };

    void remove_finished();

    capture::Options options_;
    std::string first_name_;
    Overwrite overwrite_;
    std::shared_ptr<OutputFile> first_file_;  // until a recording has begun in it
    capture::BpfPrograms programs_;
    std::list<Recording> recordings_;
    bool saw_jvm_ = false;
    bool has_failed_ = false;
};

}  // namespace heapsnoop::cli
