#pragma once

#include <list>
#include <map>

#include "fleet/traced_jvm.h"
#include "tracing/background_search.h"

namespace heapsnoop::fleet {

/// Searches each JVM once, when a collection leaves its heap fuller than `why_at_percent`, and keeps the result in its
/// current file. It makes one search at a time, and logs how each went.
class FullHeapSearches {
public:
    /// Throws if the settings ask for searches that cannot be made.
    static void check(const Config& config);

    /// Readable when `service` has a result to keep.
    int fd() const { return running_ ? running_->fd() : -1; }

    /// After each turn of the loop.
    void service(std::list<TracedJvm>& traced, const Config& config);

    /// Ends the search that is under way, if any.
    void abandon();

    /// Gives the JVMs whose search failed another, since the settings have changed.
    void forget_failures();

private:
    struct Searched {
        Fd pidfd;
        bool has_failed = false;
    };

    void start(TracedJvm& jvm, const Config& config);
    void keep_result(TracedJvm& jvm);
    void fail(std::string cause);

    std::map<pid_t, Searched> searched_;
    pid_t latest_pid_ = 0;
    std::optional<tracing::BackgroundSearch> running_;
};

}  // namespace heapsnoop::fleet
