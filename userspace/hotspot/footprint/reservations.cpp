#include "hotspot/footprint/reservations.h"

#include <unistd.h>

#include <array>
#include <bit>
#include <unordered_set>
#include <utility>

namespace heapsnoop::hotspot {
namespace {

constexpr uint64_t kSmallestPageBytes = 4096;

using FirstWords = std::array<uint64_t, 8>;

bool is_whole_pages(uint64_t number) { return number != 0 && number % kSmallestPageBytes == 0; }

bool may_be_object(const SearchSpace& space, Address address) {
    return address % sizeof(Address) == 0 && space.readable.contains(address) && !space.statics.contains(address);
}

/// A node begins with the next one. It holds a ReservedSpace, which begins with its start and its size in bytes. Before
/// JDK 16 a MemRegion comes first, with the same start and the size in words.
Range reservation_of_node(const FirstWords& node) {
    constexpr uint64_t kLeastBytes = 256 << 10, kMostBytes = uint64_t{4} << 30;
    Range found;
    for (size_t at = 1; at + 1 < node.size(); ++at) {
        const uint64_t start = node[at], bytes = node[at + 1];
        const bool is_range = is_whole_pages(start) && start > kLeastBytes && is_whole_pages(bytes) &&
                              bytes >= kLeastBytes && bytes <= kMostBytes;
        const bool repeats_in_bytes = start == found.start && bytes == found.bytes() * sizeof(Address);
        if (is_range && (found.start == 0 || repeats_in_bytes)) found = {start, start + bytes};
    }
    return found;
}

/// As many words as can be read of an object whose size is unknown.
std::vector<uint64_t> words_at(const SearchSpace& space, Address object, uint64_t bytes) {
    const auto holder = space.readable.touching({object, object + 1});
    if (holder.empty()) return {};
    return space.memory.array<uint64_t>(object, std::min(bytes, holder.front().end - object) / sizeof(uint64_t));
}

class TableSearch {
public:
    TableSearch(const SearchSpace& space, events::Collector collector, uint64_t heap_bytes)
        : space_(space), collector_(collector), heap_bytes_(heap_bytes) {}

    /// Takes the tables that `words` describe, and queues the objects that they point to.
    void scan(std::span<const uint64_t> words) {
        constexpr size_t kMaxObjects = 1 << 15;
        for (size_t at = 0; at < words.size(); ++at) {
            const auto word = [&](size_t index) { return index < words.size() ? words[index] : 0; };
            if (is_whole_pages(words[at])) take(word(at - 1), words[at], {word(at + 1), word(at + 2), word(at + 3)});
            if (seen_.size() < kMaxObjects && may_be_object(space_, words[at]) && seen_.insert(words[at]).second)
                queue_.push_back(words[at]);
        }
    }

    void scan_queued(uint64_t bytes_each) {
        for (const Address object : std::exchange(queue_, {})) scan(words_at(space_, object, bytes_each));
    }

    std::vector<Range> tables;

private:
    void take(uint64_t before, Address start, std::array<uint64_t, 3> after) {
        using enum events::Collector;
        constexpr uint64_t kCardBytes = 512, kLargePageBytes = 2 << 20;
        const auto add = [&](uint64_t bytes) {
            if (!is_whole_pages(bytes) || !space_.reserved.covers({start, start + bytes})) return;
            tables.push_back({start, start + bytes});
        };
        // A CardTable has its size before its start.
        if (before - heap_bytes_ / kCardBytes <= 2 * static_cast<uint64_t>(getpagesize())) add(before);
        // A virtual space has its end after it. Then comes the start again, or in G1 a remainder and the size of a
        // page.
        const auto [end, third, fourth] = after;
        const bool is_space =
            third == start || (third < fourth && is_whole_pages(fourth) && std::has_single_bit(fourth));
        if (is_space && end - start <= heap_bytes_ / 32 + kLargePageBytes) add(end - start);
        // Shenandoah's bitmaps are MemRegions, which count words, and have one or two bits for each of the heap's.
        const uint64_t region_bytes = after[0] * sizeof(Address);
        const bool is_bitmap =
            region_bytes - heap_bytes_ / 64 <= kLargePageBytes || region_bytes - heap_bytes_ / 32 <= kLargePageBytes;
        if (is_bitmap && (collector_ == kShenandoah || collector_ == kGenerationalShenandoah)) add(region_bytes);
    }

    const SearchSpace& space_;
    events::Collector collector_;
    uint64_t heap_bytes_;
    std::unordered_set<Address> seen_;
    std::vector<Address> queue_;
};

}  // namespace

std::vector<Range> MetaspaceList::nodes(const Memory& memory) const {
    constexpr size_t kMaxNodes = 1 << 14;
    std::vector<Range> ranges;
    uint64_t words = 0;
    for (Address at = memory.at(head); at != 0;) {
        const auto node = memory.at<FirstWords>(at);
        const Range range = reservation_of_node(node);
        if (range.start == 0 || ranges.size() == kMaxNodes) return {};
        ranges.push_back(range);
        words += range.bytes() / sizeof(Address);
        at = node[0];
    }
    if (std::ranges::count(memory.at<FirstWords>(address), words) == 0) ranges.clear();
    return ranges;
}

/// Before JDK 16 a variable points to the list. Later it points to a context, which has the list after its name. The
/// list's first node may follow a vtable and a name.
std::vector<MetaspaceList> MetaspaceList::find(const SearchSpace& space) {
    constexpr size_t kMaxLists = 4;
    std::vector<MetaspaceList> lists;
    const auto consider = [&](MetaspaceList list) {
        if (!may_be_object(space, space.memory.at(list.head))) return;
        if (lists.size() == kMaxLists || std::ranges::count(lists, list.address, &MetaspaceList::address) != 0) return;
        const std::vector<Range> nodes = list.nodes(space.memory);
        const auto is_reserved = [&](Range node) { return space.reserved.covers(node); };
        if (!nodes.empty() && std::ranges::all_of(nodes, is_reserved)) lists.push_back(list);
    };
    for (const Address object : space.memory.array<Address>(space.statics.start, space.statics.bytes() / 8)) {
        if (object == 0 || !may_be_object(space, object)) continue;
        for (const Address list : {object, space.memory.at(object + sizeof(Address))}) {
            if (!may_be_object(space, list)) continue;
            for (const Address offset : {0, 8, 16}) consider({list, list + offset});
        }
    }
    return lists;
}

std::vector<Range> find_collector_tables(const SearchSpace& space, events::Collector collector, Address heap,
                                         uint64_t heap_bytes) {
    TableSearch search(space, collector, heap_bytes);
    search.scan(words_at(space, heap, 8192));
    for (const uint64_t bytes : {1024, 256, 256}) search.scan_queued(bytes);
    if (collector != events::Collector::kParallel) return search.tables;

    TableSearch of_statics(space, collector, heap_bytes);
    of_statics.tables = std::move(search.tables);
    of_statics.scan(space.memory.array<Address>(space.statics.start, space.statics.bytes() / 8));
    of_statics.scan_queued(128);
    return of_statics.tables;
}

}  // namespace heapsnoop::hotspot
