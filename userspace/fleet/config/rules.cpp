#include "fleet/config/rules.h"

#include <fcntl.h>
#include <re2/re2.h>

#include <algorithm>

#include "target/process/kernel_text.h"
#include "util/error.h"
#include "util/text.h"

namespace heapsnoop::fleet {
namespace {

// execve allows 6 MiB; only a process that has moved its arguments has more.
constexpr size_t kMaxArgumentBytes = 6 << 20;

RE2::Options options() {
    RE2::Options options(RE2::Quiet);
    options.set_dot_nl(true);
    options.set_never_capture(true);
    return options;
}

/// "." would not match a byte that is not UTF-8.
std::string as_line(std::string arguments) {
    if (arguments.ends_with('\0')) arguments.pop_back();
    std::ranges::replace(arguments, '\0', ' ');
    const bool is_ascii = std::ranges::all_of(arguments, [](unsigned char byte) { return byte < 0x80; });
    return is_ascii ? std::move(arguments) : valid_utf8(arguments);
}

bool is_found(const std::string& pattern, const std::string& line) {
    return RE2::PartialMatch(line, RE2(pattern, options()));
}

}  // namespace

std::optional<std::string> exclusion(const Config& config, const target::JvmProcessInfo& process) {
    if (config.include.empty() && config.exclude.empty()) return std::nullopt;
    const std::string path = fmt::format("/proc/{}/cmdline", process.pid);
    return exclusion_by_arguments(config, target::read_kernel_file(AT_FDCWD, path.c_str()).value_or(""));
}

std::optional<std::string> exclusion_by_arguments(const Config& config, std::string arguments) {
    if (arguments.empty()) return "its command line cannot be read, so the rules cannot be applied";
    if (arguments.size() > kMaxArgumentBytes) return "its command line is over 6 MiB, so the rules cannot be applied";
    const std::string line = as_line(std::move(arguments));
    const auto matches = [&](const std::string& pattern) { return is_found(pattern, line); };
    if (!config.include.empty() && std::ranges::none_of(config.include, matches)) {
        return "its command line matches no pattern of --match or include";
    }
    const auto excluding = std::ranges::find_if(config.exclude, matches);
    if (excluding == config.exclude.end()) return std::nullopt;
    return fmt::format("its command line matches pattern {} of exclude", excluding - config.exclude.begin() + 1);
}

std::optional<std::string> configured_service(const Config& config, std::string arguments) {
    if (config.services.empty() || arguments.size() > kMaxArgumentBytes) return std::nullopt;
    const std::string line = as_line(std::move(arguments));
    for (const auto& rule : config.services) {
        if (is_found(rule.match, line)) return rule.name;
    }
    return std::nullopt;
}

void check_pattern(const std::string& pattern) {
    if (pattern.empty()) throw UsageError("the pattern is missing or empty; give one, or '.' to match every JVM");
    const RE2 compiled(pattern, options());
    if (compiled.ok()) return;
    throw UsageError("the pattern is not a regular expression ({}); use RE2's syntax, where .* stands for anything",
                     compiled.error().substr(0, compiled.error().find(": ")));
}

}  // namespace heapsnoop::fleet
