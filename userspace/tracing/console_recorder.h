#pragma once

#include <mutex>

#include "capture/session.h"
#include "tracing/recorder.h"

namespace heapsnoop::tracing {

/// A Recorder that tells the user about its work, for `heapsnoop record`.
class ConsoleRecorder : public events::Sink {
public:
    /// `file` must outlive the recorder. It is untouched until `begin`.
    explicit ConsoleRecorder(OutputFile& file) : file_(file), recorder_(&file) {}

    /// With these options a session shows the first stacks that `--stacks verify` finds to differ.
    capture::Options showing_differences(capture::Options options);

    void accept(const events::Event& event) override;

    /// Says that sampling is on.
    void begin();

    /// How far the recording has come, in a line.
    std::string progress() const;

    /// Prints the summary once the stream has ended. `collected` is false if the JVM refused --gc.
    void conclude(bool collected);

    /// Ends the file in good order from any thread, and writes no further events.
    void abandon();

private:
    void print_stack(std::string_view title, events::StackId stack) const;

    OutputFile& file_;
    std::timed_mutex mutex_;  // orders `abandon` with `accept`
    Recorder recorder_;
    int differences_shown_ = 0;
};

}  // namespace heapsnoop::tracing
