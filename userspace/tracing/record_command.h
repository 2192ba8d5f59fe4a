#pragma once

#include "tracing/settings.h"
#include "util/output/output_file.h"

namespace heapsnoop::tracing {

struct RecordedCommand {
    std::vector<std::string> argv;
    std::string output;  // the first JVM's recording
    Overwrite overwrite = Overwrite::kNo;
    /// Starts the JVMs with the helper even if the command mentions an option that rules that out.
    bool from_start = false;
};

/// Runs the command and records all its JVMs, also those that outlive it. Passes stop signals on to it.
/// Returns its exit status, or 1 in place of 0 if a recording failed or none began.
int record_command(const RecordedCommand& command, const Settings& settings);

}  // namespace heapsnoop::tracing
