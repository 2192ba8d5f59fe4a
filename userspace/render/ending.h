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

EndingText describe_ending(const analysis::Report& report);

}  // namespace heapsnoop::render
