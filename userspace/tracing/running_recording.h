#pragma once

#include <functional>
#include <optional>
#include <string>

#include "events/events.h"
#include "target/process/process.h"
#include "util/fd.h"

namespace heapsnoop::tracing {

/// A file into which a heapsnoop is recording the live objects of a JVM.
class RunningRecording {
public:
    enum class Writers : uint8_t { kAny, kDaemons };

    /// Looks among the open files of the heapsnoops that run as this user. The oldest tracing wins. A daemon's file
    /// counts only if nobody but its user can change it.
    static std::optional<RunningRecording> find(const target::Process& jvm, Writers writers = Writers::kAny);

    /// Throws if the file is not such a recording of this JVM.
    RunningRecording(const target::Process& jvm, const std::string& path);

    const std::string& name() const { return name_; }

    /// Waits until the file has the events up to this call, or is no longer written, and replays it into `new_sink()`.
    /// That is called again if it has to start over.
    void replay_up_to_now(const std::function<events::Sink&()>& new_sink) const;
    /// Gives `sink` the events that the file has, which may end with a rotation since this object was made. Throws if
    /// the recording has ended otherwise. Returns the time of the last sample or gauge.
    uint64_t replay(events::Sink& sink) const;

private:
    /// The file, at its first byte.
    int rewound() const;

    std::string name_;
    Fd file_;
    events::Start start_;
    uint64_t opened_unix_ns_ = 0;
};

}  // namespace heapsnoop::tracing
