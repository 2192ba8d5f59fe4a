#include "tracing/command_recorders.h"

#include <algorithm>

#include "target/launch/snapshots.h"
#include "tracing/file_names.h"
#include "tracing/loop.h"
#include "tracing/tracer.h"
#include "util/log.h"
#include "util/signals/signal_watchdog.h"

namespace heapsnoop::tracing {
namespace {

std::shared_ptr<OutputFile> open_apart_from_stdout(const std::string& name, Overwrite overwrite) {
    if (names_stdout(name)) {
        throw UsageError("on stdout the recording would mix with the command's output; give -o a file, or /dev/fd/3");
    }
    return std::make_shared<OutputFile>(name, overwrite);
}

/// A weak map lets go only after a collection, and only while the program runs. The collections at its exit come too
/// late for that. So a JVM that has not collected is made to now, and each time that its age has doubled.
constexpr uint64_t kFirstCollectionNs = 1'000'000'000;

void complain(std::string_view message) { log_line("heapsnoop: {}", message); }

}  // namespace

CommandRecorders::Recording::Recording(capture::BpfPrograms& programs, pid_t pid, std::shared_ptr<OutputFile> output,
                                       const Settings& settings)
    : collection_due_ns(settings.session.collect_at_end ? std::optional(kFirstCollectionNs) : std::nullopt),
      jvm(pid),
      file(std::move(output)),
      recorder(*file),
      search(jvm, settings.search, recorder),
      session(programs, jvm, recorder.showing_differences(settings.session), *this) {
    search.service(session);
}

std::vector<int> CommandRecorders::Recording::fds() const {
    std::vector<int> all = session.fds();
    all.push_back(search.fd());
    return all;
}

// All recordings are drained in one call, which one's error must not end.
void CommandRecorders::Recording::accept(const events::Event& event) {
    const auto* collection = std::get_if<events::Collection>(&event);
    if (collection != nullptr && !collection->forced && collection->young_horizon_ns != 0) collection_due_ns.reset();
    attempt([&] { search.accept(event); });
}

void CommandRecorders::Recording::service() {
    attempt([&] {
        session.service();
        if (collection_due_ns && session.now_ns() >= *collection_due_ns) {
            collection_due_ns = 2 * session.now_ns();
            session.request_collection();
        }
        search.service(session);
        if (session.ended()) recorder.conclude(true);
    });
}

void CommandRecorders::Recording::attempt(const std::function<void()>& action) try {
    if (!failure) action();
} catch (const std::runtime_error& error) {
    if (!failure) failure = error.what();
}

CommandRecorders::CommandRecorders(const Settings& settings, const std::string& name, Overwrite overwrite)
    : settings_(settings),
      first_name_(name),
      overwrite_(overwrite),
      first_file_(open_apart_from_stdout(name, overwrite)),
      programs_(settings.ring_bytes) {
    programs_.finish_loading();
}

void CommandRecorders::add(pid_t pid) {
    saw_jvm_ = true;
    std::shared_ptr<OutputFile> file = first_file_;
    try {
        if (!file) file = std::make_shared<OutputFile>(sibling_name(first_name_, pid), overwrite_);
        Recording& recording = recordings_.emplace_back(programs_, pid, file, settings_);
        first_file_.reset();
        warn_of_limits(recording.session, settings_);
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
    recordings_.remove_if([](const Recording& recording) { return recording.ended(); });
}

void CommandRecorders::step(std::vector<int> fds, Clock::time_point deadline) {
    tracing::step(programs_, recordings_, {std::move(fds), deadline});
    remove_finished();
}

void CommandRecorders::stop(events::Ending ending, const StopSignals& signals) {
    {
        const SignalWatchdog watchdog(signals, ending == events::Ending::kInterrupted, [this] {
            for (Recording& recording : recordings_) recording.recorder.abandon();
        });
        for (Recording& recording : recordings_) recording.attempt([&] { recording.session.stop_sampling(); });
        for (Recording& recording : recordings_) {
            bool collected = true;
            recording.attempt([&] { recording.search.finish(recording.session); });
            recording.attempt([&] { collected = recording.session.stop(ending); });
            recording.attempt([&] { recording.recorder.conclude(collected); });
        }
    }
    remove_finished();
}

}  // namespace heapsnoop::tracing
