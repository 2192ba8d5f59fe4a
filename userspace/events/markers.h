// What stands in a stream for frames and names that are missing. The texts are part of the recording format.
#pragma once

#include <cstddef>
#include <string_view>

namespace heapsnoop::events {

inline constexpr std::string_view kTruncated = "[truncated]";  // in place of a stack's outer frames
inline constexpr std::string_view kIncomplete = "[incomplete]";
inline constexpr std::string_view kVirtualThread = "[virtual thread]";  // the root of such a thread's stacks
inline constexpr std::string_view kUnnamed = "[unnamed]";
inline constexpr std::string_view kTooManyNames = "[too many names]";

/// A full tree of stacks leaves at most this many frames under kTruncated, and the depth limit leaves more.
inline constexpr size_t kMostFramesInFullTree = 16;

/// Of texts, frames and threads each. Later threads have no Java id.
inline constexpr size_t kMaxNames = 1 << 20;

}  // namespace heapsnoop::events
