#include "cli/command_recorders.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdio>

#include "cli/tracing.h"
#include "target/launch/snapshots.h"
#include "util/signals/signal_watchdog.h"
#include "util/text.h"

namespace heapsnoop::cli {
namespace {

/// "run.hsnp" becomes "run.4242.hsnp". Devices and pipes have no place for a second recording beside them.
std::string sibling_name(std::string_view first, pid_t pid) {
    if (first.starts_with("/dev/")) return default_recording_name(pid);
    if (first.ends_with(".hsnp")) first = first.substr(0, first.rfind('.'));
    return fmt::format("{}.{}.hsnp", first, pid);
}

std::shared_ptr<OutputFile> open_apart_from_stdout(const std::string& name, Overwrite overwrite) {
    struct stat out {};
    struct stat named {};
    const bool leads_there = fstat(STDOUT_FILENO, &out) == 0 && stat(name.c_str(), &named) == 0 &&
                             out.st_dev == named.st_dev && out.st_ino == named.st_ino;
    if (name == "-" || name == "/dev/stdout" || (leads_there && name != "/dev/null")) {
        throw UsageError("on stdout the recording would mix with the command's output; give -o a file, or /dev/fd/3");
    }
    return std::make_shared<OutputFile>(name, overwrite);
}

/// Unlike fmt::print, this does not throw if stderr is closed too.
void complain(std::string_view message) { std::fprintf(stderr, "heapsnoop: %s\n", printable(message).c_str()); }

capture::Options logging_to(Recorder& recorder, capture::Options options) {
    options.on_difference = recorder.difference_log();
    return options;
}

}  // namespace

CommandRecorders::Recording::Recording(capture::BpfPrograms& programs, pid_t pid, std::shared_ptr<OutputFile> output,
                                       capture::Options options)
    : jvm(pid),
      file(std::move(output)),
      recorder(*file),
      session(programs, jvm, logging_to(recorder, std::move(options)), *this) {}

// All recordings are drained in one call, which one's error must not end.
void CommandRecorders::Recording::accept(const events::Event& event) {
    attempt([&] { recorder.accept(event); });
}

void CommandRecorders::Recording::attempt(const std::function<void()>& action) try {
    if (!failure) action();
} catch (const std::runtime_error& error) {
    if (!failure) failure = error.what();
}

CommandRecorders::CommandRecorders(const CaptureOptions& options, const std::string& name, Overwrite overwrite)
    : options_(options.checked()),
      first_name_(name),
      overwrite_(overwrite),
      first_file_(open_apart_from_stdout(name, overwrite)),
      programs_(options.ring_bytes) {
    programs_.finish_loading();
}

void CommandRecorders::add(pid_t pid) {
    saw_jvm_ = true;
    std::shared_ptr<OutputFile> file = first_file_;
    try {
        if (!file) file = std::make_shared<OutputFile>(sibling_name(first_name_, pid), overwrite_);
        Recording& recording = recordings_.emplace_back(programs_, pid, file, options_);
        first_file_.reset();
        recording.attempt([&] { recording.recorder.begin(); });
        if (target::takes_checkpoints(recording.jvm)) {
            complain(
                fmt::format("the CRaC checkpoints of JVM {} will fail, since it has the helper; run it without "
                            "heapsnoop to take one",
                            pid));
        }
    } catch (const Error& error) {
        complain(error.what());
        has_failed_ |= !file;
    }
    remove_finished();
}

void CommandRecorders::add(const target::LateLoader::Outcome& attach) {
    if (!attach.failure) return add(attach.pid);
    saw_jvm_ = true;
    complain(*attach.failure);
}

bool CommandRecorders::has_running_jvm() const {
    return std::ranges::any_of(recordings_, [](const Recording& one) { return !one.jvm.process().ended(); });
}

void CommandRecorders::remove_finished() {
    for (const Recording& recording : recordings_) {
        if (!recording.failure) continue;
        complain(fmt::format("gave up on process {}: {}", recording.jvm.process().pid(), *recording.failure));
        has_failed_ = true;
    }
    recordings_.remove_if([](const Recording& recording) { return recording.failure || recording.session.ended(); });
}

void CommandRecorders::step(std::vector<int> fds, Clock::time_point deadline) {
    for (const Recording& recording : recordings_) std::ranges::copy(recording.session.fds(), std::back_inserter(fds));
    wait_and_drain(programs_, std::move(fds), deadline);
    for (Recording& recording : recordings_) {
        recording.attempt([&] { recording.session.service(); });
        if (recording.session.ended()) recording.attempt([&] { recording.recorder.conclude(true); });
    }
    remove_finished();
}

void CommandRecorders::stop(events::Ending ending, const StopSignals& signals) {
    {
        const SignalWatchdog impatience(signals, ending == events::Ending::kInterrupted, [this] {
            for (Recording& recording : recordings_) recording.recorder.abandon();
        });
        for (Recording& recording : recordings_) {
            bool collected = true;
            recording.attempt([&] { collected = recording.session.stop(ending); });
            recording.attempt([&] { recording.recorder.conclude(collected); });
        }
    }
    remove_finished();
}

}  // namespace heapsnoop::cli
