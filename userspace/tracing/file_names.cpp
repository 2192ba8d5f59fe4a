#include "tracing/file_names.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>

namespace heapsnoop::tracing {

std::string default_recording_name(pid_t pid) {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    char stamp[32];
    std::strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
    std::string name = fmt::format("heapsnoop-{}-{}.hsnp", stamp, pid);
    for (int count = 2; access(name.c_str(), F_OK) == 0; ++count)
        name = fmt::format("heapsnoop-{}-{}-{}.hsnp", stamp, pid, count);
    return name;
}

std::string sibling_name(std::string_view first, pid_t pid) {
    if (first.starts_with("/dev/")) return default_recording_name(pid);
    if (first.ends_with(".hsnp")) first = first.substr(0, first.rfind('.'));
    return fmt::format("{}.{}.hsnp", first, pid);
}

bool names_stdout(const std::string& name) {
    if (name == "-" || name == "/dev/stdout") return true;
    struct stat out {};
    struct stat named {};
    return name != "/dev/null" && fstat(STDOUT_FILENO, &out) == 0 && stat(name.c_str(), &named) == 0 &&
           out.st_dev == named.st_dev && out.st_ino == named.st_ino;
}

}  // namespace heapsnoop::tracing
