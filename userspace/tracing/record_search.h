#pragma once

#include "capture/session.h"
#include "tracing/background_search.h"
#include "tracing/watched_samples.h"

namespace heapsnoop::tracing {

/// The one search of `record --why`. It is made at the first OutOfMemoryError, or else when the sampling stops, as it
/// also does while a JVM exits. A failure is only told on stderr.
///
/// As the session's sink it passes all events on. Without limits it does nothing else.
class RecordSearch : public events::Sink {
public:
    /// `jvm` and `next` must outlive this.
    RecordSearch(const target::Jvm& jvm, std::optional<retention::CopyLimits> limits, events::Sink& next)
        : jvm_(jvm), limits_(std::move(limits)), next_(next) {}

    void accept(const events::Event& event) override;

    /// To wait on, beside the session's.
    int fd() const { return running_ ? running_->fd() : -1; }

    /// Call it once the session is made, and after each of its turns.
    void service(capture::Session& session);

    /// Stops the sampling, and waits for the search.
    void finish(capture::Session& session);

private:
    void start(const capture::Session& session);
    void keep_result(capture::Session& session);
    void complain(std::string_view cause) const;

    const target::Jvm& jvm_;
    std::optional<retention::CopyLimits> limits_;
    events::Sink& next_;
    WatchedSamples watched_{{}};
    std::optional<BackgroundSearch> running_;
    bool is_wanted_ = limits_.has_value();  // until there is a result, or the last chance has been taken
    bool is_out_of_memory_ = false;
    bool has_tried_ = false;
};

}  // namespace heapsnoop::tracing
