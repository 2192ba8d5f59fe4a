#pragma once

#include <optional>
#include <string>

#include "events/events.h"
#include "target/jvm.h"
#include "util/fd.h"

namespace heapsnoop::cli {

/// A file into which a heapsnoop is recording the live objects of a JVM.
class RunningRecording {
public:
    /// Looks among the open files of the heapsnoops that run as this user. The oldest recording wins.
    static std::optional<RunningRecording> find(const target::Jvm& jvm);

    /// Throws if the file is not such a recording of this JVM.
    RunningRecording(const target::Jvm& jvm, const std::string& path);

    const std::string& name() const { return name_; }

    /// Gives `sink` the events up to about now. Throws if the recording has ended.
    void replay(events::Sink& sink) const;

private:
    std::string name_;
    Fd file_;
    uint64_t started_ns_ = 0;
};

}  // namespace heapsnoop::cli
