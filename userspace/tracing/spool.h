#pragma once

#include <future>
#include <optional>

#include "recording/writer.h"

namespace heapsnoop::tracing {

/// Keeps an event stream in a nameless file, so that all of it can be saved at any time.
/// If that file fails, or its disk is nearly full, the spool keeps what it has and never throws for it.
class Spool : public events::Sink {
public:
    explicit Spool(std::string directory = default_directory());

    /// $TMPDIR, or else /var/tmp, since /tmp is often memory.
    static std::string default_directory();

    void accept(const events::Event& event) override;

    /// Why events are no longer kept; empty while they are.
    const std::string& failure() const { return failure_; }

    /// Writes the events so far as a whole recording, on another thread, which the future's destructor waits for.
    /// Throws Error, at once or through the future.
    std::future<void> save(OutputFile file);

private:
    void flush();
    void require_free_space() const;

    std::string directory_;
    Fd fd_;
    std::optional<OutputFile> file_;
    std::optional<recording::Writer> writer_;
    uint64_t events_ = 0;
    uint64_t flushed_events_ = 0;
    uint64_t time_ns_ = 0;
    std::string failure_;
};

}  // namespace heapsnoop::tracing
