#include "cli/running_recording.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <chrono>
#include <climits>
#include <fstream>
#include <thread>

#include "recording/reader.h"
#include "target/kernel_text.h"

namespace heapsnoop::cli {
namespace {

using namespace std::chrono_literals;

/// A little more than the time between a recorder's flushes.
constexpr auto kFlushWait = 1200ms;

struct StartReader : events::Sink {
    void accept(const events::Event& event) override {
        if (const auto* start = std::get_if<events::Start>(&event)) throw *start;
    }
};

events::Start read_start(const Fd& file, const std::string& name) {
    StartReader reader;
    try {
        recording::replay(file.get(), name, reader);
    } catch (const events::Start& start) {
        return start;
    }
    return {};
}

std::string target_of(const std::string& link) {
    char text[PATH_MAX];
    return {text, static_cast<size_t>(std::max<ssize_t>(readlink(link.c_str(), text, sizeof text), 0))};
}

/// The mode of a link in /proc/PID/fd tells how the file is open.
bool is_written_file(const std::string& link) {
    struct stat about {};
    return lstat(link.c_str(), &about) == 0 && (about.st_mode & S_IWUSR) != 0 && stat(link.c_str(), &about) == 0 &&
           S_ISREG(about.st_mode);
}

bool is_daemon(pid_t pid) {
    std::ifstream arguments(fmt::format("/proc/{}/cmdline", pid));
    std::string word;
    return std::getline(arguments, word, '\0') && std::getline(arguments, word, '\0') && word == "daemon";
}

bool is_protected(const Fd& file) {
    struct stat about {};
    return fstat(file.get(), &about) == 0 && about.st_uid == geteuid() && (about.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// The oldest tracing first, and of its files the latest.
std::pair<uint64_t, uint64_t> rank(const events::Start& start) { return {start.jvm_clock_ns, ~start.segment_ns}; }

uint64_t unix_now_ns() { return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count(); }

}  // namespace

std::optional<RunningRecording> RunningRecording::find(const target::Jvm& jvm, Writers writers) {
    const auto self = target::ProcessStatus::of(getpid());
    std::optional<RunningRecording> oldest;
    for (const int pid : target::numbered_entries(AT_FDCWD, "/proc")) {
        const auto other = target::ProcessStatus::of(pid);
        if (!self || !other || pid == getpid() || other->name != self->name || other->uid != self->uid) continue;
        const bool of_daemon = is_daemon(pid);
        if (writers == Writers::kDaemons && !of_daemon) continue;
        for (const int fd : target::numbered_entries(AT_FDCWD, fmt::format("/proc/{}/fd", pid).c_str())) {
            const std::string link = fmt::format("/proc/{}/fd/{}", pid, fd);
            if (!is_written_file(link)) continue;
            try {
                RunningRecording found(jvm, link);
                if (of_daemon && !is_protected(found.file_)) continue;
                found.name_ = target_of(link);
                if (!oldest || rank(found.start_) < rank(oldest->start_)) oldest = std::move(found);
            } catch (const Error&) {
                continue;  // a log, or a recording of something else
            }
        }
    }
    return oldest;
}

RunningRecording::RunningRecording(const target::Jvm& jvm, const std::string& path)
    : name_(path),
      file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)),
      opened_unix_ns_(unix_now_ns()) {
    if (!file_ || lseek(file_.get(), 0, SEEK_SET) != 0) {
        throw Error("cannot read {}: {}; give the file of a running `heapsnoop record`", path, errno_text());
    }
    const events::Start& start = start_ = read_start(file_, name_);
    const std::chrono::duration<double> age =
        std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(start.unix_time_ns);
    const pid_t pid = jvm.process().pid();
    if (start.pid != static_cast<uint32_t>(pid) || age.count() > jvm.process().age_seconds() + 1) {
        throw Error("{} is a recording of another process than {}; leave out --recording to sample anew", path, pid);
    }
    if (start.liveness != events::Liveness::kTracked) {
        throw Error("{} does not follow live objects; leave out --recording to sample anew", path);
    }
}

void RunningRecording::replay(events::Sink& sink) const {
    struct UntilEnd : events::Sink {
        UntilEnd(events::Sink& sink, const RunningRecording& recording) : sink(sink), recording(recording) {}
        void accept(const events::Event& event) override {
            const auto* end = std::get_if<events::End>(&event);
            if (end == nullptr) return sink.accept(event);
            const std::string& name = recording.name_;
            if (end->ending == events::Ending::kRotated) {
                const uint64_t slack_ns = std::chrono::nanoseconds(kFlushWait).count();
                if (recording.start_.unix_time_ns + end->time_ns + slack_ns >= recording.opened_unix_ns_) return;
                throw Error("the recording {} goes on in a later file; leave out --recording to use that", name);
            }
            throw Error("the recording {} has ended, and its objects are no longer watched; sample anew with -d", name);
        }
        events::Sink& sink;
        const RunningRecording& recording;
    } until_end(sink, *this);
    std::this_thread::sleep_for(kFlushWait);
    lseek(file_.get(), 0, SEEK_SET);
    recording::replay(file_.get(), name_, until_end);
}

}  // namespace heapsnoop::cli
