#include "analysis/rows/place_labels.h"

#include "analysis/rows/thread_pools.h"

namespace heapsnoop::analysis {

std::string method_label(events::FrameId frame, const Names& names) {
    const std::string& type = names.texts[names.frames[frame].type];
    const std::string& method = names.texts[names.frames[frame].method];
    if (type.empty()) return method.empty() ? "[no Java frame]" : method;
    return type + "." + method;
}

std::string package_label(events::FrameId frame, const Names& names) {
    const events::Frame& code = names.frames[frame];
    if (code.kind == events::FrameKind::kNative) return code.file != 0 ? names.texts[code.file] : "[native code]";
    const std::string& type = names.texts[code.type];
    if (type.empty()) return method_label(frame, names);
    const size_t dot = type.rfind('.');
    return dot == std::string::npos || dot == 0 ? "[default package]" : type.substr(0, dot);
}

std::string thread_label(events::ThreadId thread, const Names& names) {
    if (thread == 0) return "[unknown thread]";
    const std::string& name = names.texts[names.threads[thread].name];
    return name.empty() ? "[unnamed]" : name;
}

std::string pool_label(uint32_t thread, const Names& names) {
    return thread == kVirtualThreads ? "[virtual threads]" : pool_pattern(thread_label(thread, names));
}

}  // namespace heapsnoop::analysis
