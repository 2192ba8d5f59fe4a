#include "retention/copy/memory_copy.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <climits>
#include <thread>

#include "util/error.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::retention {
namespace {

constexpr uint64_t kPieceBytes = 4 << 20;

/// Calls `work(start, end)` for each piece of `bytes`, until one returns false.
bool in_parallel(uint64_t start, uint64_t bytes, const auto& work) {
    constexpr uint64_t kMostThreads = 8;  // Memory is the limit beyond that.
    std::atomic<uint64_t> next = start;
    std::atomic<bool> is_going = true;
    const auto take_pieces = [&] {
        for (uint64_t at; is_going && (at = next.fetch_add(kPieceBytes)) < bytes;) {
            if (!work(at, std::min(at + kPieceBytes, bytes))) is_going = false;
        }
    };
    cpu_set_t cpus;
    const uint64_t cores = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : kMostThreads;
    std::vector<std::jthread> others;
    while (others.size() + 1 < std::min({cores, kMostThreads, bytes / kPieceBytes})) others.emplace_back(take_pieces);
    take_pieces();
    others.clear();
    return is_going;
}

}  // namespace

MemoryCopy::MemoryCopy(std::string directory) : directory_(std::move(directory)) {
    if (directory_.empty()) return;
    file_ = Fd(open(directory_.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600));
    if (!file_) {
        throw Error("cannot make a nameless file in {}: {}; name a directory on a local disk", printable(directory_),
                    errno_text());
    }
}

void MemoryCopy::grow(uint64_t bytes) {
    if (bytes <= capacity_) return;
    bytes = (bytes + kPieceBytes - 1) / kPieceBytes * kPieceBytes;
    if (file_ && (errno = posix_fallocate(file_.get(), 0, static_cast<off_t>(bytes))) != 0) {
        throw Error("cannot keep a copy of {} in {}: {}; name a directory with more room", format_bytes(bytes),
                    printable(directory_), errno_text());
    }
    void* mapped = data_ != nullptr ? mremap(data_, capacity_, bytes, MREMAP_MAYMOVE)
                                    : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                           file_ ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, file_.get(), 0);
    if (mapped == MAP_FAILED) {
        throw Error("cannot map {} for the copy: {}; raise heapsnoop's limits on memory", format_bytes(bytes),
                    errno_text());
    }
    data_ = static_cast<std::byte*>(mapped);
    capacity_ = bytes;
    for (const int advice : {MADV_DONTDUMP, MADV_DONTFORK, MADV_HUGEPAGE}) madvise(data_, capacity_, advice);
}

void MemoryCopy::prepare(uint64_t bytes) {
    constexpr uint64_t kSmallestPageBytes = 4096;
    grow(bytes);
    in_parallel(touched_, bytes, [&](uint64_t start, uint64_t end) {
        for (uint64_t at = start; at < end; at += kSmallestPageBytes) data_[at] = {};
        return true;
    });
    touched_ = std::max(touched_, bytes);
}

void MemoryCopy::lay_out(std::vector<Range> ranges) {
    constexpr int kMostBucketsShift = 16;
    ranges_ = std::move(ranges);
    offsets_.assign(1, 0);
    buckets_.clear();
    for (const Range& range : ranges_) offsets_.push_back(offsets_.back() + range.bytes());
    grow(bytes());
    if (bytes() == 0) return;

    first_ = ranges_.front().start;
    const uint64_t last = ranges_.back().end - 1 - first_;
    bucket_shift_ = std::max(0, static_cast<int>(std::bit_width(last)) - kMostBucketsShift);
    for (uint32_t index = 0; buckets_.size() <= last >> bucket_shift_; buckets_.push_back(index)) {
        while (ranges_[index].end <= first_ + (buckets_.size() << bucket_shift_)) index++;
    }
}

size_t MemoryCopy::search(Address address) const {
    return std::ranges::upper_bound(ranges_.begin(), ranges_.end() - 1, address, {}, &Range::end) - ranges_.begin();
}

/// Returns 0, or the error's number.
int MemoryCopy::copy_piece(pid_t pid, uint64_t offset, uint64_t end) const {
    for (size_t index = std::ranges::upper_bound(offsets_, offset) - offsets_.begin() - 1; offset < end; index++) {
        const size_t bytes = std::min(end, offsets_[index + 1]) - offset;
        const iovec to{data_ + offset, bytes};
        const iovec from{std::bit_cast<void*>(ranges_[index].start + (offset - offsets_[index])), bytes};
        const ssize_t copied = process_vm_readv(pid, &to, 1, &from, 1, 0);
        if (copied != static_cast<ssize_t>(bytes)) return copied < 0 ? errno : EFAULT;
        offset += bytes;
    }
    return 0;
}

bool MemoryCopy::fill(pid_t pid, Clock::time_point deadline) {
    std::atomic<int> error = 0;
    const bool is_whole = in_parallel(0, bytes(), [&](uint64_t start, uint64_t end) {
        if (Clock::now() > deadline) return false;
        if (const int failure = copy_piece(pid, start, end)) error = failure;
        return error == 0;
    });
    if (error == ESRCH) throw Error("process {} ended while its heap was being copied; try again on a live JVM", pid);
    if (error != 0) throw Error("cannot copy the memory of process {}: {}; try again", pid, std::strerror(error));
    return is_whole;
}

void MemoryCopy::clear() {
    if (data_ != nullptr) munmap(data_, capacity_);
    file_ = Fd();
    data_ = nullptr;
    capacity_ = touched_ = 0;
    lay_out({});
}

}  // namespace heapsnoop::retention
