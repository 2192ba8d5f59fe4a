#include "cli/running_recording.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <chrono>
#include <climits>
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

}  // namespace

std::optional<RunningRecording> RunningRecording::find(const target::Jvm& jvm) {
    const auto self = target::ProcessStatus::of(getpid());
    std::optional<RunningRecording> oldest;
    for (const int pid : target::numbered_entries(AT_FDCWD, "/proc")) {
        const auto other = target::ProcessStatus::of(pid);
        if (!self || !other || pid == getpid() || other->name != self->name || other->uid != self->uid) continue;
        for (const int fd : target::numbered_entries(AT_FDCWD, fmt::format("/proc/{}/fd", pid).c_str())) {
            const std::string link = fmt::format("/proc/{}/fd/{}", pid, fd);
            if (!is_written_file(link)) continue;
            try {
                RunningRecording found(jvm, link);
                found.name_ = target_of(link);
                if (!oldest || found.started_ns_ < oldest->started_ns_) oldest = std::move(found);
            } catch (const Error&) {
                continue;  // a log, or a recording of something else
            }
        }
    }
    return oldest;
}

RunningRecording::RunningRecording(const target::Jvm& jvm, const std::string& path)
    : name_(path), file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)) {
    if (!file_ || lseek(file_.get(), 0, SEEK_SET) != 0) {
        throw Error("cannot read {}: {}; give the file of a running `heapsnoop record`", path, errno_text());
    }
    const events::Start start = read_start(file_, name_);
    started_ns_ = start.unix_time_ns;
    const std::chrono::duration<double> age =
        std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(started_ns_);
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
        UntilEnd(events::Sink& sink, const std::string& name) : sink(sink), name(name) {}
        void accept(const events::Event& event) override {
            if (!std::holds_alternative<events::End>(event)) return sink.accept(event);
            throw Error("the recording {} has ended, and its objects are no longer watched; sample anew with -d", name);
        }
        events::Sink& sink;
        const std::string& name;
    } until_end(sink, name_);
    std::this_thread::sleep_for(kFlushWait);
    lseek(file_.get(), 0, SEEK_SET);
    recording::replay(file_.get(), name_, until_end);
}

}  // namespace heapsnoop::cli
