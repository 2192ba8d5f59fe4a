#pragma once

#include <string>
#include <string_view>

#include "analysis/report.h"

namespace heapsnoop::render {

struct EndingText {
    std::string_view kind;
    std::string text;         // may hold names from the JVM
    bool is_routine = false;  // heapsnoop ended it, and the JVM threw no OutOfMemoryError
};

/// "duration", "killed_for_memory". A report's `kind` is the same, except that it tells "crashed" from "signalled".
std::string_view ending_word(events::Ending ending);
/// The word for a recording that has no ending.
inline constexpr std::string_view kCutShortWord = "cut_short";

EndingText describe_ending(const analysis::Report& report);

}  // namespace heapsnoop::render
