#pragma once

#include <mutex>

#include "analysis/profile.h"
#include "capture/session.h"
#include "recording/writer.h"
#include "util/output/output_file.h"

namespace heapsnoop::cli {

/// "heapsnoop-20270101-120000-4242.hsnp"
std::string default_recording_name(pid_t pid);

/// Writes one JVM's events to a file, and tells the user about it.
class Recorder : public events::Sink {
public:
    /// `file` must outlive the recorder. It is untouched until `begin`.
    explicit Recorder(OutputFile& file) : file_(file), writer_(file) {}

    /// For capture::Options::on_difference.
    std::function<void(events::StackId, events::StackId)> difference_log();

    void accept(const events::Event& event) override;

    /// Says that sampling is on.
    void begin();

    /// How far the recording has come, in a line.
    std::string progress() const;

    /// Prints the summary once the stream has ended. `collected` is false if the JVM refused --gc.
    void conclude(bool collected);

    /// Ends the file in good order from any thread, and ignores all further events.
    void abandon();

private:
    void print_stack(std::string_view title, events::StackId stack) const;

    OutputFile& file_;
    std::timed_mutex mutex_;  // orders `abandon` with the other uses of the writer and changes to the profile
    recording::Writer writer_;
    analysis::Profile profile_;
    int differences_shown_ = 0;
    bool has_begun_ = false;
    bool is_abandoned_ = false;
};

}  // namespace heapsnoop::cli
