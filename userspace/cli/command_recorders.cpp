#include "cli/command_recorders.h"

#include <algorithm>

#include "cli/tracing.h"
#include "util/impatience.h"
#include "util/text.h"

namespace heapsnoop::cli {
namespace {

/// "run.hsnp" becomes "run.4242.hsnp". Devices and pipes have no place for a second recording beside them.
std::string sibling_name(std::string_view first, pid_t pid) {
    if (first == "-" || first.starts_with("/dev/")) return default_recording_name(pid);
    if (first.ends_with(".hsnp")) first = first.substr(0, first.rfind('.'));
    return fmt::format("{}.{}.hsnp", first, pid);
}

capture::Options logging_to(Recorder& recorder, capture::Options options) {
    options.on_difference = recorder.difference_log();
    return options;
}

}  // namespace

CommandRecorders::Recording::Recording(capture::Programs& programs, pid_t pid, std::shared_ptr<OutputFile> output,
                                       capture::Options options)
    : jvm(pid),
      file(std::move(output)),
      recorder(*file),
      session(programs, jvm, logging_to(recorder, std::move(options)), recorder) {
    recorder.begin();
}

CommandRecorders::CommandRecorders(const CaptureOptions& options, const std::string& name, Overwrite overwrite)
    : options_(options.checked()),
      first_name_(name),
      overwrite_(overwrite),
      first_file_(std::make_shared<OutputFile>(name, overwrite)),
      programs_(options.ring_bytes) {}

void CommandRecorders::add(pid_t pid) try {
    saw_jvm_ = true;
    auto file = first_file_ ? first_file_ : std::make_shared<OutputFile>(sibling_name(first_name_, pid), overwrite_);
    recordings_.emplace_back(programs_, pid, std::move(file), options_);
    first_file_.reset();
} catch (const Error& error) {
    fmt::print(stderr, "heapsnoop: {}\n", printable(error.what()));
}

void CommandRecorders::step(std::vector<int> fds, Clock::time_point deadline) {
    for (const Recording& recording : recordings_) std::ranges::copy(recording.session.fds(), std::back_inserter(fds));
    wait_and_drain(programs_, std::move(fds), deadline);
    for (Recording& recording : recordings_) {
        recording.session.service();
        if (recording.session.ended()) recording.recorder.conclude(true);
    }
    recordings_.remove_if([](const Recording& recording) { return recording.session.ended(); });
}

void CommandRecorders::stop(events::Ending ending, const StopSignals& signals) {
    {
        const Impatience impatience(signals, ending == events::Ending::kInterrupted, [this] {
            for (Recording& recording : recordings_) recording.recorder.abandon();
        });
        for (Recording& recording : recordings_) recording.recorder.conclude(recording.session.stop(ending));
    }
    recordings_.clear();
}

}  // namespace heapsnoop::cli
