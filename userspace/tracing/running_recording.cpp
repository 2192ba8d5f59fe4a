#include "tracing/running_recording.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <chrono>
#include <climits>
#include <fstream>

#include "recording/reader.h"
#include "target/process/kernel_text.h"
#include "util/wait.h"

namespace heapsnoop::tracing {
namespace {

using namespace std::chrono_literals;

/// A recorder flushes each second, unless it is short of CPU.
constexpr auto kFlushLimit = 3s;
/// A file that was rotated this recently is as good as the next.
constexpr auto kRotationSlack = 1200ms;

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

std::optional<std::string> name_of(pid_t pid) {
    return target::read_kernel_file(AT_FDCWD, fmt::format("/proc/{}/comm", pid).c_str());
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

std::optional<RunningRecording> RunningRecording::find(const target::Process& jvm, Writers writers) {
    const auto own_name = name_of(getpid());
    std::optional<RunningRecording> oldest;
    const auto look_at = [&](pid_t pid, bool of_daemon) {
        bool has_any = false;
        for (const int fd : target::numbered_entries(AT_FDCWD, fmt::format("/proc/{}/fd", pid).c_str())) {
            const std::string link = fmt::format("/proc/{}/fd/{}", pid, fd);
            if (!is_written_file(link)) continue;
            try {
                RunningRecording found(jvm, link);
                if (of_daemon && !is_protected(found.file_)) continue;
                found.name_ = target_of(target::descriptor_path(found.file_));
                if (!oldest || rank(found.start_) < rank(oldest->start_)) oldest = std::move(found);
                has_any = true;
            } catch (const Error&) {
                continue;  // a log, or a recording of something else
            }
        }
        return has_any;
    };
    for (const int pid : target::numbered_entries(AT_FDCWD, "/proc")) {
        if (pid == getpid() || name_of(pid) != own_name) continue;
        if (const auto other = target::ProcessStatus::of(pid); !other || other->uid != geteuid()) continue;
        const bool of_daemon = is_daemon(pid);
        if (writers == Writers::kDaemons && !of_daemon) continue;
        // A rotation during the first look can hide both of its files.
        if (!look_at(pid, of_daemon) && of_daemon) look_at(pid, of_daemon);
    }
    return oldest;
}

RunningRecording::RunningRecording(const target::Process& jvm, const std::string& path)
    : name_(path),
      file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)),
      opened_unix_ns_(unix_now_ns()) {
    if (!file_ || lseek(file_.get(), 0, SEEK_SET) != 0) {
        throw Error("cannot read {}: {}; give the file of a running `heapsnoop record`", path, errno_text());
    }
    start_ = recording::read_first<events::Start>(file_.get(), name_).value_or(events::Start{});
    const std::chrono::duration<double> age =
        std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(start_.unix_time_ns);
    const pid_t pid = jvm.pid();
    if (start_.pid != static_cast<uint32_t>(pid) || age.count() > jvm.age_seconds() + 1) {
        throw Error("{} is a recording of another process than {}; leave out --recording to sample anew", path, pid);
    }
    if (start_.liveness != events::Liveness::kTracked) {
        throw Error("{} does not follow live objects; leave out --recording to sample anew", path);
    }
}

int RunningRecording::rewound() const {
    lseek(file_.get(), 0, SEEK_SET);
    return file_.get();
}

void RunningRecording::replay_up_to_now(const std::function<events::Sink&()>& new_sink) const {
    constexpr auto kDeliveryTime = 100ms;  // from the JVM to the recorder
    const auto asked = std::chrono::nanoseconds(unix_now_ns());
    bool has_replayed = false;
    wait_until(kFlushLimit, [&] {
        struct stat about {};
        fstat(file_.get(), &about);
        const auto written =
            std::chrono::seconds(about.st_mtim.tv_sec) + std::chrono::nanoseconds(about.st_mtim.tv_nsec);
        if (written <= asked + kDeliveryTime) return written < asked - kFlushLimit;
        // A write sets the file's time before its bytes can be read.
        has_replayed = true;
        return std::chrono::nanoseconds(start_.unix_time_ns + replay(new_sink())) >= asked;
    });
    if (!has_replayed) replay(new_sink());
}

uint64_t RunningRecording::replay(events::Sink& sink) const {
    struct UntilEnd : events::Sink {
        UntilEnd(events::Sink& sink, const RunningRecording& recording) : sink(sink), recording(recording) {}
        void accept(const events::Event& event) override {
            if (const auto* sample = std::get_if<events::Sample>(&event)) last_ns = std::max(last_ns, sample->time_ns);
            if (const auto* gauges = std::get_if<events::Gauges>(&event)) last_ns = std::max(last_ns, gauges->time_ns);
            const auto* end = std::get_if<events::End>(&event);
            if (end == nullptr) return sink.accept(event);
            const std::string& name = recording.name_;
            if (end->ending == events::Ending::kRotated) {
                const uint64_t slack_ns = std::chrono::nanoseconds(kRotationSlack).count();
                if (recording.start_.unix_time_ns + end->time_ns + slack_ns >= recording.opened_unix_ns_) return;
                throw Error("the recording {} goes on in a later file; leave out --recording to use that", name);
            }
            throw Error("the recording {} has ended, and its objects are no longer watched; sample anew with -d", name);
        }
        events::Sink& sink;
        const RunningRecording& recording;
        uint64_t last_ns = 0;
    } until_end(sink, *this);
    // The first gauges follow the checkpoint, which a new file may not have all of yet.
    wait_until(kFlushLimit, [&] { return recording::read_first<events::Gauges>(rewound(), name_).has_value(); });
    recording::replay(rewound(), name_, until_end);
    return until_end.last_ns;
}

}  // namespace heapsnoop::tracing
