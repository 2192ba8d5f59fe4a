#pragma once

#include <string_view>

namespace heapsnoop::cli {

inline constexpr std::string_view kRecordingExtension = ".hsnp";

/// The longest end of the path that names a format, whether or not heapsnoop writes it, in lower case. Empty for a name
/// such as "out" or "run.log", which promises none.
std::string_view format_extension(std::string_view path);

/// Throws UsageError if the name promises another format.
void require_recording_name(std::string_view path);

}  // namespace heapsnoop::cli
