#include "target/attach/other_profilers.h"

namespace heapsnoop::target {

std::vector<std::string_view> other_profilers(const Process& process) {
    constexpr std::pair<std::string_view, std::string_view> kProfilers[] = {
        {"libasyncProfiler", "async-profiler"},
        {"libjavaProfiler", "Datadog's profiler"},
        {"profiler_java_agent", "Google Cloud Profiler"},
        {"libyjpagent", "YourKit"},
        {"libjprofilerti", "JProfiler"},
    };
    const auto files = process.mapped_files();
    std::vector<std::string_view> names;
    for (const auto& [library, name] : kProfilers) {
        if (maps_file(files, library)) names.push_back(name);
    }
    return names;
}

}  // namespace heapsnoop::target
