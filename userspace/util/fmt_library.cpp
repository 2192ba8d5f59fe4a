// Debian ships no static libfmt, and in header-only mode every file would compile all of fmt again. So only this file
// uses that mode. The others include <fmt/core.h>, which declares the functions below, and link to the copies here.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace heapsnoop {

[[gnu::used]] static std::string (*const kFormat)(fmt::string_view, fmt::format_args) = fmt::vformat;
[[gnu::used]] static void (*const kPrint)(std::FILE*, fmt::string_view, fmt::format_args) = fmt::vprint;

}  // namespace heapsnoop
