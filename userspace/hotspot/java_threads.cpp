#include "hotspot/java_threads.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace heapsnoop::hotspot {
namespace {

constexpr uint32_t kMaxThreads = 1 << 18;
constexpr int kTries = 8;
constexpr uint64_t kMaxCountersSpanBytes = 4096;

using Threads = std::vector<Address>;

/// JDK 13 and later replace the whole array when a thread starts or ends.
std::optional<Threads> read_array(const Memory& memory, const VmStructs& structs) {
    const auto current = [&] { return structs.value<Address>(memory, "ThreadsSMRSupport::_java_thread_list"); };
    const auto list = current();
    const auto length_offset = structs.offset("ThreadsList::_length");
    const auto array_offset = structs.offset("ThreadsList::_threads");
    if (!list || !length_offset || !array_offset) return std::nullopt;
    const auto length = memory.get<uint32_t>(*list + *length_offset);
    const auto array = memory.get<Address>(*list + *array_offset);
    if (!length || *length > kMaxThreads || !array) return std::nullopt;
    Threads threads(*length);
    if (!memory.read(*array, std::as_writable_bytes(std::span(threads))) || current() != list) return std::nullopt;
    return threads;
}

std::optional<Threads> walk_chain(const Memory& memory, const VmStructs& structs, uint64_t next_offset) {
    Threads threads;
    auto thread = structs.value<Address>(memory, "Threads::_thread_list");
    for (; thread && *thread && threads.size() < kMaxThreads; thread = memory.get<Address>(*thread + next_offset)) {
        threads.push_back(*thread);
    }
    if (thread != 0 || threads.empty()) return std::nullopt;
    return threads;
}

/// A walk stops early at a thread whose memory has been reused meanwhile, so two walks must end at the same thread.
std::optional<Threads> read_chain(const Memory& memory, const VmStructs& structs, uint64_t next_offset) {
    const auto first = walk_chain(memory, structs, next_offset);
    auto second = first ? walk_chain(memory, structs, next_offset) : std::nullopt;
    if (!second || first->back() != second->back()) return std::nullopt;
    return second;
}

Threads list_threads(const Memory& memory, const VmStructs& structs) {
    const auto next_offset = structs.offset("JavaThread::_next");
    for (int attempt = 0; attempt < kTries; ++attempt) {
        auto threads = next_offset ? read_chain(memory, structs, *next_offset) : read_array(memory, structs);
        if (threads) return std::move(*threads);
    }
    return {};
}

}  // namespace

uint64_t count_java_threads(const Memory& memory, const VmStructs& structs) {
    return structs.value<uint32_t>(memory, "Threads::_number_of_threads").value_or(0);
}

uint64_t sum_allocated_bytes(const Memory& memory, const VmStructs& structs) {
    const auto retired = structs.offset("Thread::_allocated_bytes");
    const auto tlab = structs.offset("Thread::_tlab");
    const auto start = structs.offset("ThreadLocalAllocBuffer::_start");
    const auto top = structs.offset("ThreadLocalAllocBuffer::_top");
    if (!retired || !tlab || !start || !top) return 0;

    // One read takes all three words, so that they are of nearly the same moment.
    const auto [first, last] = std::minmax({*retired, *tlab + *start, *tlab + *top});
    if (last - first > kMaxCountersSpanBytes) return 0;
    std::vector<std::byte> copy(last - first + sizeof(uint64_t));
    const auto word = [&copy, base = first](uint64_t offset) {
        uint64_t value = 0;
        std::memcpy(&value, &copy[offset - base], sizeof value);
        return value;
    };

    std::vector<std::pair<Address, uint64_t>> counters;
    for (const Address thread : list_threads(memory, structs)) {
        if (!memory.read(thread + first, copy)) continue;
        const uint64_t low = word(*tlab + *start);
        const uint64_t high = word(*tlab + *top);
        counters.emplace_back(thread, word(*retired) + (low != 0 && high > low ? high - low : 0));
    }

    // The memory of a thread that has ended since may have held anything.
    Threads remaining = list_threads(memory, structs);
    std::ranges::sort(remaining);
    uint64_t total = 0;
    for (const auto& [thread, bytes] : counters) {
        if (std::ranges::binary_search(remaining, thread)) total += bytes;
    }
    return total;
}

}  // namespace heapsnoop::hotspot
