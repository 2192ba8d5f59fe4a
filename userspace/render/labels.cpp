#include "render/labels.h"

#include <fmt/core.h>

#include <algorithm>

#include "render/words.h"
#include "util/units.h"

namespace heapsnoop::render {

std::string method_label(events::FrameId frame, const analysis::Names& names) {
    const std::string& type = names.texts[names.frames[frame].type];
    const std::string& method = names.texts[names.frames[frame].method];
    if (type.empty()) return method.empty() ? "[no Java frame]" : method;
    return type + "." + method;
}

std::string frame_label(events::FrameId frame, const analysis::Names& names) {
    const std::string& file = names.texts[names.frames[frame].file];
    const uint32_t line = names.frames[frame].line;
    std::string method = method_label(frame, names);
    if (line != 0) return fmt::format("{}({}:{})", method, file.empty() ? "line" : file, line);
    return file.empty() ? method : fmt::format("{}({})", method, file);
}

std::string class_label(events::TextId type, const analysis::Names& names) {
    return names.texts[type].empty() ? "[unknown class]" : names.texts[type];
}

std::string thread_label(events::ThreadId thread, const analysis::Names& names) {
    if (thread == 0) return "[unknown thread]";
    const std::string& name = names.texts[names.threads[thread].name];
    return name.empty() ? "[unnamed]" : name;
}

std::string collection_label(const analysis::NumberedCollection& collection, const analysis::Names& names) {
    const std::string cause = collection.forced ? "forced by heapsnoop" : names.texts[collection.cause];
    return fmt::format("collection {} ({}{}{}) at {}", collection.number, word_for(collection.kind, kCollectionKinds),
                       cause.empty() ? "" : ", ", cause, time_label(collection.start_ns));
}

std::string time_label(uint64_t time_ns) {
    return format_duration(std::chrono::nanoseconds(std::min<uint64_t>(time_ns, INT64_MAX)));
}

std::string bytes_range(const analysis::Interval& bytes) {
    return fmt::format("{} to {}", format_bytes(bytes.low), format_bytes(bytes.high));
}

std::string plural(uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace heapsnoop::render
