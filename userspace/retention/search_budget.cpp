#include "retention/search_budget.h"

#include <fcntl.h>

#include "target/process/kernel_text.h"
#include "util/units.h"

namespace heapsnoop::capture {
namespace {

using namespace std::chrono_literals;
using events::Collector;

/// The cost of the pass that cannot be cut short. docs/why.md has the measurements, on heaps of small objects.
struct Tail {
    std::chrono::nanoseconds time{};
    uint64_t bytes = 0;
    uint64_t worst_bytes = 0;
};

Tail estimate_tail(const target::Jvm& jvm, SearchBudget::Work work, uint64_t heap_used_bytes) {
    // Since JDK 19 a walk keeps its marks in a bitmap, and has no headers to restore.
    if (work == SearchBudget::Work::kWalk && jvm.major_version() >= 19) return {};
    const Collector collector = jvm.flags().collector();
    const bool shenandoah = collector == Collector::kShenandoah || collector == Collector::kGenerationalShenandoah;
    const bool z = collector == Collector::kZ || collector == Collector::kGenerationalZ;
    if (!shenandoah && !z) return {std::chrono::nanoseconds(heap_used_bytes / 2)};
    // These trace the heap with a bitmap and a stack.
    const std::chrono::nanoseconds time(heap_used_bytes * 4);
    const uint64_t bitmap_bytes = heap_used_bytes / (shenandoah ? 32 : 64);
    if (z && jvm.major_version() >= 17) return {time, bitmap_bytes};
    // These push all of an array at once: 8 bytes for each 128 in a heap that is one big map, and for each 20 at worst.
    return {time, bitmap_bytes + heap_used_bytes / 16, heap_used_bytes / 20 * 8};
}

}  // namespace

void SearchBudget::require_headroom(const target::Jvm& jvm, uint64_t memory_bytes) {
    const auto require = [&](uint64_t spare_bytes, std::string_view whose) {
        if (spare_bytes >= memory_bytes) return;
        throw Error(
            "the search may add {} to process {}, and {} has only {} to spare; make room, or lower --max-memory",
            format_bytes(memory_bytes), jvm.process().pid(), whose, format_bytes(spare_bytes));
    };
    if (const auto spare_bytes = jvm.cgroup().spare_bytes()) require(*spare_bytes, "its cgroup");
    const std::string host = target::read_kernel_file(AT_FDCWD, "/proc/meminfo").value_or("");
    require(target::number_after(host, "MemAvailable:") * 1024, "the host");
}

SearchBudget::SearchBudget(const target::Jvm& jvm, Work work, uint64_t heap_used_bytes,
                           const HeapSearch::Limits& limits)
    : left_(limits) {
    const Tail tail = estimate_tail(jvm, work, heap_used_bytes);
    tail_ = left_.estimated_tail = tail.time;
    if (!next()) {
        throw Error("this JVM cannot cut short a pass over its {} of heap, which may take {}; raise --max-pause",
                    format_bytes(heap_used_bytes), format_duration(tail.time));
    }
    if (limits.memory_bytes < tail.bytes + search::kLeastMemoryBytes) {
        throw Error("this JVM's collector needs {} for a pass over its {} of heap; raise --max-memory to {} or more",
                    format_bytes(tail.bytes), format_bytes(heap_used_bytes),
                    format_bytes(tail.bytes + 2 * search::kLeastMemoryBytes));
    }
    require_headroom(jvm, limits.memory_bytes + tail.worst_bytes);
    // A count is that very pass, and measures it as it goes.
    if (work == Work::kWalk) left_.memory_bytes -= tail.bytes;
}

std::optional<HeapSearch::Limits> SearchBudget::next() const {
    // A twentieth is for stopping and for freeing.
    const auto pause = left_.pause - left_.pause / 20 - tail_;
    if (pause <= 0ns) return std::nullopt;
    return HeapSearch::Limits{pause, left_.memory_bytes, left_.estimated_tail};
}

void SearchBudget::spend(const search::Outcome& outcome) {
    const auto bounded = [&](uint64_t ns) {
        return std::chrono::nanoseconds(std::min<uint64_t>(ns, left_.pause.count()));
    };
    if (outcome.tail_ns != 0) tail_ = bounded(outcome.tail_ns) * 2 + 20ms;
    left_.estimated_tail = {};
    left_.pause -= bounded(outcome.pause_ns);
}

}  // namespace heapsnoop::capture
