#include "tracing/spool.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include "recording/reader.h"
#include "util/units.h"

namespace heapsnoop::tracing {
namespace {

/// The JVM may need the same disk.
constexpr uint64_t kSparedDiskBytes = 64 << 20;

/// Copies the first events of a stream that is still growing, and gives them an End.
class Prefix : public events::Sink {
public:
    Prefix(OutputFile& file, uint64_t events) : writer_(file), events_left_(events) {}

    void accept(const events::Event& event) override {
        if (events_left_ == 0) return;
        --events_left_;
        has_ended_ = std::holds_alternative<events::End>(event);
        writer_.accept(event);
    }

    void finish(uint64_t time_ns) {
        if (!has_ended_) writer_.accept(events::End{time_ns, events::Ending::kInterrupted});
        writer_.flush();
    }

private:
    recording::Writer writer_;
    uint64_t events_left_;
    bool has_ended_ = false;
};

}  // namespace

std::string Spool::default_directory() {
    const char* directory = std::getenv("TMPDIR");
    return directory != nullptr && *directory != '\0' ? directory : "/var/tmp";
}

Spool::Spool(std::string directory) : directory_(std::move(directory)) {
    std::string path = directory_ + "/heapsnoop-XXXXXX";
    fd_ = Fd(mkostemp(path.data(), O_CLOEXEC));
    if (!fd_) {
        failure_ =
            fmt::format("cannot keep events in {} ({}); set TMPDIR to a writable directory", directory_, errno_text());
        return;
    }
    unlink(path.c_str());
    writer_.emplace(file_.emplace(path, Fd(fcntl(fd_.get(), F_DUPFD_CLOEXEC, 0))));
}

void Spool::accept(const events::Event& event) {
    if (!failure_.empty()) return;
    try {
        writer_->accept(event);
        ++events_;
        if (const auto* gauges = std::get_if<events::Gauges>(&event)) {
            require_free_space();
            flush();
            time_ns_ = gauges->time_ns;
        }
    } catch (const Error&) {
        failure_ = fmt::format(
            "events are no longer kept for saving, since {} is nearly full or failing; set TMPDIR to another disk",
            directory_);
    }
}

void Spool::flush() {
    writer_->flush();
    flushed_events_ = events_;
}

void Spool::require_free_space() const {
    struct statvfs disk {};
    if (fstatvfs(fd_.get(), &disk) == 0 && disk.f_blocks != 0 && disk.f_bavail * disk.f_frsize < kSparedDiskBytes) {
        throw Error("{} has under {} free", directory_, format_bytes(kSparedDiskBytes));
    }
}

std::future<void> Spool::save(OutputFile file) {
    if (failure_.empty()) flush();
    if (flushed_events_ == 0) throw Error("{}", failure_);
    // Opened anew, for an offset of its own.
    const std::string path = fmt::format("/proc/self/fd/{}", fd_.get());
    return std::async(std::launch::async,
                      [path, file = std::move(file), events = flushed_events_, time_ns = time_ns_]() mutable {
                          Prefix prefix(file, events);
                          recording::replay(path, prefix);
                          prefix.finish(time_ns);
                      });
}

}  // namespace heapsnoop::tracing
