#pragma once

#include <functional>

#include "retention/search.h"
#include "util/wait.h"

namespace heapsnoop::tracing {

inline constexpr const char* kEndedBeforeSearch = "the JVM ended before its heap could be copied";

/// Throws if no copy can be kept where the limits say.
void require_copy_directory(const retention::CopyLimits& limits);
/// Throws if the JVM's heap cannot be searched, whatever its size, and warns if it is too large now. It does not
/// pause the JVM.
void require_searchable(const target::Jvm& jvm, const retention::CopyLimits& limits);

/// One search for a recording. It runs in a child process, so the tracing goes on meanwhile, and survives a search that
/// crashes or is killed for its memory. The child ends with this object, and with the thread that made it.
class BackgroundSearch {
public:
    /// Called in the child, which has this process's memory as it was, and none of its open files.
    using Samples = std::function<std::vector<retention::SampledObject>()>;

    /// The result gets that time.
    BackgroundSearch(const target::Jvm& jvm, uint64_t time_ns, const retention::CopyLimits& limits,
                     const Samples& samples);
    BackgroundSearch(const BackgroundSearch&) = delete;
    BackgroundSearch& operator=(const BackgroundSearch&) = delete;
    ~BackgroundSearch();

    /// Readable once it is done.
    int fd() const { return child_.get(); }
    bool is_done() const { return is_readable(fd()); }

    /// Once it is done: the result, which has passed the checks of a recording's reader. Throws if there is none.
    events::Retention result() const;

private:
    uint64_t time_ns_;
    Fd answer_;  // a recording of the result, or else the text of an error
    Fd child_;
};

}  // namespace heapsnoop::tracing
