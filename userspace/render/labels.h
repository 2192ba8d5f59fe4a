// How names and figures read in prose and tables. Names are as the JVM gave them: each format escapes its own output.
#pragma once

#include <string>
#include <string_view>

#include "analysis/report.h"

namespace heapsnoop::render {

using analysis::method_label;
using analysis::thread_label;

/// "app.Cache.put(Cache.java:42)", as in a Java stack trace.
std::string frame_label(events::FrameId frame, const analysis::Names& names);
std::string class_label(events::TextId type, const analysis::Names& names);
/// The name of a place that is a thread or has a label, for the formats that make a frame of it. Otherwise none.
std::optional<std::string> place_name(uint32_t place, const analysis::By& by, const analysis::Names& names);
/// What a row stands for, on one line. Of a stack, that is only the class.
std::string row_label(analysis::RowKey key, const analysis::By& by, const analysis::Names& names);
/// The same for a row of a profile where no stack follows, which is why a stack is told by its site.
std::string brief_row_label(uint32_t row, const analysis::Profile& profile);
std::string cause_label(const events::Collection& collection, const analysis::Names& names);
/// "collection 7 (young, G1 Evacuation Pause) at 12.5 s"
std::string collection_label(const analysis::NumberedCollection& collection, const analysis::Names& names);

std::string time_label(uint64_t time_ns);
/// "245 MiB to 268 MiB"
std::string bytes_range(const analysis::Interval& bytes);
/// "12%", "<1%"
std::string percent(uint64_t part, uint64_t whole);
std::string percent(double fraction);
/// "50.0% (45.1 to 54.9)", "unknown"
std::string share_label(const std::optional<analysis::Share>& share);
/// "±9%", or "-67% +134%" where few samples skew the interval.
std::string error_bar(const analysis::Interval& interval);
/// "1 sample", "2 samples", "2 classes"
std::string plural(uint64_t count, std::string_view noun);

}  // namespace heapsnoop::render
