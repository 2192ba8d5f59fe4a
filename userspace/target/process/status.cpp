#include "target/process/status.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "target/process/kernel_text.h"
#include "target/process/mapping.h"

namespace heapsnoop::target {

ProcessStatus ProcessStatus::parse(std::string_view text) {
    const auto numbers = [&](std::string_view key) {
        std::vector<uint32_t> result;
        for (const auto word : words_after(text, key)) result.push_back(leading_number(word).value_or(0));
        return result;
    };
    const auto effective = [&](std::string_view key) {
        const auto ids = numbers(key);
        return ids.size() > 1 ? ids[1] : 0;
    };
    const auto state = words_after(text, "State:");
    const auto pids = numbers("NSpid:");
    const auto first_line = text.substr(0, text.find('\n'));
    const auto process = static_cast<pid_t>(number_after(text, "Tgid:"));
    return {
        .name = std::string(first_line.substr(first_line.find('\t') + 1)),
        .state = state.empty() ? '?' : state.front().front(),
        .process = process,
        .parent = static_cast<pid_t>(number_after(text, "PPid:")),
        .ns_pid = pids.empty() ? process : static_cast<pid_t>(pids.back()),
        .uid = effective("Uid:"),
        .gid = effective("Gid:"),
        .groups = numbers("Groups:"),
        .rss_bytes = number_after(text, "VmRSS:") * 1024,
        .shared_rss_bytes = number_after(text, "RssShmem:") * 1024,
        .anonymous_rss_bytes = number_after(text, "RssAnon:") * 1024,
        .hugetlb_bytes = number_after(text, "HugetlbPages:") * 1024,
        .swap_bytes = number_after(text, "VmSwap:") * 1024,
        .caught_signals = number_after(text, "SigCgt:", 16),
    };
}

std::optional<ProcessStatus> ProcessStatus::of(pid_t pid) {
    const auto text = read_kernel_file(AT_FDCWD, fmt::format("/proc/{}/status", pid).c_str());
    if (!text) return std::nullopt;
    return parse(*text);
}

bool descends_from(pid_t pid, pid_t ancestor) {
    constexpr int kMaxGenerations = 1024;  // pids that are reused during the walk could form a loop
    for (int generation = 0; generation < kMaxGenerations && pid != ancestor; ++generation) {
        const auto status = ProcessStatus::of(pid);
        if (!status) return false;
        pid = status->parent;
    }
    return pid == ancestor;
}

std::vector<MappedFile> MappedFile::parse(std::string_view maps) {
    std::vector<MappedFile> files;
    for (Mapping& mapping : Mapping::parse(maps)) {
        if (!mapping.has_file() || mapping.file_offset != 0) continue;
        files.push_back(
            {mapping.range.start, mapping.range.end, std::move(mapping.path), mapping.deleted, mapping.inode});
    }
    return files;
}

bool maps_file(const std::vector<MappedFile>& files, std::string_view prefix) {
    return std::ranges::any_of(files, [&](const MappedFile& file) { return base_name(file.path).starts_with(prefix); });
}

bool has_thread_starting_with(int directory, std::string_view prefix) {
    return std::ranges::any_of(numbered_entries(directory, "task"), [&](int thread) {
        return read_kernel_file(directory, fmt::format("task/{}/comm", thread).c_str())
            .value_or("")
            .starts_with(prefix);
    });
}

}  // namespace heapsnoop::target
