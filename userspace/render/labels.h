// How names and figures read in prose and tables. Names are as the JVM gave them: each format escapes its own output.
#pragma once

#include <string>
#include <string_view>

#include "analysis/report.h"

namespace heapsnoop::render {

/// "app.Cache.put", or a marker's note.
std::string method_label(events::FrameId frame, const analysis::Names& names);
/// "app.Cache.put(Cache.java:42)", as in a Java stack trace.
std::string frame_label(events::FrameId frame, const analysis::Names& names);
std::string class_label(events::TextId type, const analysis::Names& names);
std::string thread_label(events::ThreadId thread, const analysis::Names& names);
/// The site and class, the class (also of a stack), or the thread.
std::string row_label(analysis::RowKey key, analysis::By by, const analysis::Names& names);
std::string cause_label(const events::Collection& collection, const analysis::Names& names);
/// "collection 7 (young, G1 Evacuation Pause) at 12.5 s"
std::string collection_label(const analysis::NumberedCollection& collection, const analysis::Names& names);

std::string time_label(uint64_t time_ns);
/// "245 MiB to 268 MiB"
std::string bytes_range(const analysis::Interval& bytes);
/// "12%", "<1%"
std::string percent(uint64_t part, uint64_t whole);
std::string percent(double fraction);
/// "±9%", or "-67% +134%" where few samples skew the interval.
std::string error_bar(const analysis::Interval& interval);
/// "1 sample", "2 samples"
std::string plural(uint64_t count, std::string_view noun);

}  // namespace heapsnoop::render
