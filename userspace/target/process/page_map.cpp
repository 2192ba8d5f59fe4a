#include "target/process/page_map.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

namespace heapsnoop::target {
namespace {

constexpr uint64_t kPagePresent = 1ULL << 63, kPageSwapped = 1ULL << 62, kPageOfFile = 1ULL << 61,
                   kPageIsGuard = 1ULL << 58, kPageExclusive = 1ULL << 56;

}  // namespace

PageMap::PageMap(const Process& process) : file_(openat(process.directory(), "pagemap", O_RDONLY | O_CLOEXEC)) {}

uint64_t PageMap::page_bytes() {
    static const auto bytes = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
    return bytes;
}

bool PageMap::read_entries(hotspot::Address start, std::span<uint64_t> entries) const {
    const auto offset = static_cast<off_t>(start / page_bytes() * sizeof(uint64_t));
    return pread(file_.get(), entries.data(), entries.size_bytes(), offset) == std::ssize(std::as_bytes(entries));
}

void PageMap::look_for_fork(hotspot::Address written) {
    uint64_t entry = 0;
    is_forked_ =
        read_entries(written, {&entry, 1}) && (entry & (kPagePresent | kPageOfFile | kPageExclusive)) == kPagePresent;
}

bool PageMap::read(hotspot::Range range, Found& found) const {
    const uint64_t step = page_bytes();
    const uint64_t counted = is_forked_ ? kPagePresent : kPageOfFile | kPageExclusive;
    std::array<uint64_t, 4096> buffer;
    hotspot::Range run;
    for (hotspot::Address page = range.start; page < range.end;) {
        const auto entries = std::span(buffer).first(std::min(buffer.size(), (range.end - page + step - 1) / step));
        if (!read_entries(page, entries)) return false;
        for (const uint64_t entry : entries) {
            if ((entry & kPagePresent) != 0 && (entry & counted) != 0) {
                if (run.end != page && run.end != 0) found.resident.push_back(run);
                if (run.end != page) run.start = page;
                run.end = page + step;
                if ((entry & kPageOfFile) != 0) found.file_bytes += step;
            } else if ((entry & (kPageSwapped | kPageIsGuard)) == kPageSwapped) {
                found.swapped_bytes += step;
            }
            page += step;
        }
    }
    if (run.end != 0) found.resident.push_back(run);
    return true;
}

}  // namespace heapsnoop::target
