// The labels under which frames and threads share a row. Names are as the JVM gave them.
#pragma once

#include <string>

#include "analysis/names.h"

namespace heapsnoop::analysis {

/// In place of a ThreadId: all virtual threads.
inline constexpr uint32_t kVirtualThreads = UINT32_MAX;

/// "app.Cache.put", or a marker's note.
std::string method_label(events::FrameId frame, const Names& names);
/// "java.util", a native frame's library, or a marker's note.
std::string package_label(events::FrameId frame, const Names& names);
std::string thread_label(events::ThreadId thread, const Names& names);
/// "pool-#-thread-#". It does not depend on the other threads, so it is the same at any time and in any run.
std::string pool_label(uint32_t thread, const Names& names);

}  // namespace heapsnoop::analysis
