#include "retention/copy/room.h"

#include <fcntl.h>
#include <unistd.h>

#include <boost/unordered/unordered_flat_set.hpp>

#include "target/process/cgroup.h"
#include "target/process/kernel_text.h"
#include "util/units.h"

namespace heapsnoop::retention {
namespace {

constexpr uint64_t kFixedBytes = 32 << 20;

/// Up to `count` ranges of up to `bytes` each, spread evenly over the heap.
std::vector<Range> spread_over(const hotspot::HeapExtent& extent, uint64_t count, uint64_t bytes) {
    const uint64_t stride = std::max(bytes, extent.bytes() / count / 8 * 8);
    std::vector<Range> pieces;
    uint64_t skip = 0;
    for (const Range& range : extent.ranges) {
        for (; skip < range.bytes(); skip += stride) {
            pieces.push_back({range.start + skip, std::min(range.start + skip + bytes, range.end)});
        }
        skip -= range.bytes();
    }
    return pieces;
}

/// Counts the words that look like the start of an object.
double objects_per_byte(const target::Process& jvm, const Snapshot& snapshot, const hotspot::HeapExtent& extent) {
    boost::unordered_flat_set<Address> classes;
    for (const hotspot::JavaClass& type : snapshot.classes.classes) classes.insert(type.address);
    uint64_t objects = 0, words_seen = 1;
    for (const Range& piece : spread_over(extent, 512, 4096)) {
        auto words = jvm.array<uint64_t>(piece.start, piece.bytes() / sizeof(uint64_t));
        for (size_t at = 0; at + 1 < words.size(); at++, words_seen++) {
            objects += classes.count(snapshot.layout.class_in(words[at], words[at + 1]));
        }
        explicit_bzero(words.data(), words.size() * sizeof(uint64_t));
    }
    return static_cast<double>(objects) / static_cast<double>(words_seen * sizeof(uint64_t));
}

}  // namespace

Room::Room(const target::Process& jvm, const Snapshot& snapshot, const hotspot::HeapExtent& extent, bool holds_copy)
    : pid_(jvm.pid()), holds_copy_(holds_copy) {
    // For each object: while the copy is traced, and after it has been freed, while dominators are found. That allows
    // for a second reference to every other one.
    constexpr double kTracingBytes = 16, kDominatorBytes = 40, kBitmap = 1.0 / 64;
    const double objects = objects_per_byte(jvm, snapshot, extent);
    bytes_per_heap_byte_ =
        std::max((holds_copy ? 1 : 0) + kBitmap + objects * kTracingBytes, objects * kDominatorBytes);

    const std::string host = target::read_kernel_file(AT_FDCWD, "/proc/meminfo").value_or("");
    spare_bytes_ = target::number_after(host, "MemAvailable:") * 1024;
    whose_ = "the host";
    const auto in_cgroup = target::MemoryCgroup(target::Process(getpid())).spare_bytes();
    if (in_cgroup && *in_cgroup < spare_bytes_) {
        spare_bytes_ = *in_cgroup;
        whose_ = "heapsnoop's cgroup";
    }
    if (holds_copy) spare_bytes_ += snapshot.heap.prepared_bytes();
}

uint64_t Room::needed_bytes(uint64_t heap_bytes) const {
    return kFixedBytes + static_cast<uint64_t>(static_cast<double>(heap_bytes) * bytes_per_heap_byte_);
}

uint64_t Room::most_heap_bytes() const {
    return static_cast<uint64_t>(static_cast<double>(spare_bytes_ - std::min(spare_bytes_, kFixedBytes)) /
                                 bytes_per_heap_byte_);
}

void Room::require(uint64_t heap_bytes) const {
    if (heap_bytes <= most_heap_bytes()) return;
    throw Error("searching the {} that process {} uses takes about {}, and {} has only {} to spare; make room{}",
                format_bytes(heap_bytes), pid_, format_bytes(needed_bytes(heap_bytes)), whose_,
                format_bytes(spare_bytes_), holds_copy_ ? ", or keep the copy on a disk with --copy-dir" : "");
}

std::chrono::nanoseconds time_to_copy(pid_t pid, const hotspot::HeapExtent& extent, MemoryCopy& copy) {
    const std::vector<Range> pieces = spread_over(extent, 32, 2 << 20);
    copy.prepare(hotspot::total_bytes(pieces));
    copy.lay_out(pieces);
    // The better of two, since losing the CPU for a moment would count many times over.
    Clock::duration least = Clock::duration::max();
    for (int tries = 0; tries < 2; tries++) {
        const auto start = Clock::now();
        try {
            copy.fill(pid, Clock::time_point::max());
        } catch (const Error&) {
            return {};  // The JVM has given a piece back meanwhile. The pause keeps to its limit all the same.
        }
        least = std::min(least, Clock::now() - start);
    }
    const double share = static_cast<double>(copy.bytes()) / static_cast<double>(extent.bytes());
    return std::chrono::duration_cast<std::chrono::nanoseconds>(least / share);
}

}  // namespace heapsnoop::retention
