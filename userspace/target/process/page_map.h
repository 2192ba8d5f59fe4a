#pragma once

#include "target/process/process.h"

namespace heapsnoop::target {

/// Which of a process's pages are resident, from /proc/PID/pagemap. Unlike smaps, that answers for any range and can
/// leave the rest alone, and the kernel holds the process's mmap lock for only one page table at a time.
class PageMap {
public:
    explicit PageMap(const Process& process);

    static uint64_t page_bytes();

    /// A page that has only been read is the kernel's page of zeros, which is not resident. It looks like one that a
    /// forked child shares, so this tells by a page that the process wrote long ago whether there is such a child.
    void look_for_fork(hotspot::Address written);

    struct Found {
        std::vector<hotspot::Range> resident;  // runs of pages
        uint64_t file_bytes = 0;               // of those; a written page of a private file is the file's no more
        uint64_t swapped_bytes = 0;
    };

    /// Adds to `found`. Returns false if `range` cannot be read.
    bool read(hotspot::Range range, Found& found) const;

private:
    bool read_entries(hotspot::Address start, std::span<uint64_t> entries) const;

    Fd file_;
    bool is_forked_ = false;
};

}  // namespace heapsnoop::target
