#include "target/memory/jvm_ranges.h"

#include <sys/syscall.h>

#include "hotspot/cached_memory.h"
#include "hotspot/code_layout.h"
#include "hotspot/heap/z_heap.h"
#include "hotspot/snapshot.h"
#include "target/process/kernel_text.h"
#include "target/process/page_map.h"

namespace heapsnoop::target {
namespace {

using hotspot::Address;
using hotspot::Range;
using hotspot::Ranges;

constexpr uint64_t kMaxStackBytes = uint64_t{1} << 30;

/// mappings.end() if there is none.
auto mapping_at(const std::vector<Mapping>& mappings, Address address) {
    const auto found = std::ranges::upper_bound(mappings, address, {}, [](const Mapping& it) { return it.range.end; });
    return found != mappings.end() && found->range.contains(address) ? found : mappings.end();
}

/// A library's variables begin in a mapping of its file, and go on in an anonymous one.
Range statics_around(const std::vector<Mapping>& mappings, Address variable) {
    constexpr uint64_t kMostBytes = 4 << 20;
    auto first = mapping_at(mappings, variable);
    if (first == mappings.end()) return {};
    if (first != mappings.begin() && !first->has_file()) --first;
    Range statics = first->range;
    if (const auto next = mapping_at(mappings, statics.end); next != mappings.end() && next->is_anonymous())
        statics.end = next->range.end;
    return {statics.start, std::min(statics.end, statics.start + kMostBytes)};
}

Address page_above(Address address) { return (address | (PageMap::page_bytes() - 1)) + 1; }

/// glibc keeps a thread's own data at the top of its stack, and tells the kernel of a list in it. Below is a guard.
Range pthread_stack(const std::vector<Mapping>& mappings, pid_t thread) {
    Address list = 0;
    size_t bytes = 0;
    if (syscall(SYS_get_robust_list, thread, &list, &bytes) != 0) return {};
    const auto stack = mapping_at(mappings, list);
    if (stack == mappings.end() || stack == mappings.begin() || list - stack->range.start > kMaxStackBytes) return {};
    const bool is_guarded = !stack[-1].is_accessible && stack[-1].range.end == stack->range.start;
    return is_guarded ? Range{stack->range.start, page_above(list)} : Range{};
}

}  // namespace

JvmRanges::JvmRanges(const Jvm& jvm, const std::vector<Mapping>& mappings) : jvm_(jvm) {
    using enum vmstructs::Id;
    heap_ = *jvm.confirm([&](vmstructs::Lookup& in) {
        Heap heap{.object = in.value(kHeap), .variable = in[kHeap]};
        if (has_z()) return heap;
        const Address reserved = heap.object + in[kHeapReserved];
        heap.reserved.start = in.value(kMemRegionStart, reserved);
        heap.reserved.end = heap.reserved.start + in.value(kMemRegionWords, reserved) * sizeof(Address);
        return heap;
    });
    code_ = *jvm.confirm([&](vmstructs::Lookup& in) {
        Code code{.heap_list = in.value(kCodeHeaps)};
        for (const hs_code_heap& heap : hotspot::CodeLayout::read(in, jvm.major_version()).walker.heaps) {
            if (heap.low >= heap.high) continue;
            code.ranges.push_back({heap.low, heap.high});
            const uint64_t segments = (heap.high - heap.low) >> heap.segment_shift % 64;
            code.ranges.push_back({heap.segment_map, page_above(heap.segment_map + segments - 1)});
        }
        return code;
    });
    stacks_ = jvm.confirm([](vmstructs::Lookup& in) {
        const Stacks stacks{vmstructs::ThreadList::read(in), static_cast<uint32_t>(in[kStackBase]),
                            static_cast<uint32_t>(in[kStackBytes])};
        in.require(stacks.bytes == stacks.base + sizeof(Address));
        return stacks;
    });

    const Ranges heap = heap_in(mappings);
    AddressMap map(mappings);
    map.claim(heap, events::Resident::kHeap);
    map.claim(Ranges(code_.ranges), events::Resident::kCode);
    map.claim(stacks_in(mappings), events::Resident::kStacks);
    const Ranges readable = map.unclaimed();
    std::vector<Range> unused = readable.list();
    for (const Mapping& mapping : mappings) {
        if (!mapping.is_accessible && mapping.is_anonymous()) unused.push_back(mapping.range);
    }
    const Ranges reserved(std::move(unused));
    const hotspot::CachedMemory memory(jvm.process(), 64 << 20);
    const hotspot::SearchSpace space{memory, statics_around(mappings, heap_.variable), readable, reserved};
    metaspace_lists_ = hotspot::MetaspaceList::find(space);
    tables_ = Ranges(has_z() ? z_tables()
                             : find_collector_tables(space, jvm.flags().collector(), heap_.object, heap.bytes()));
}

bool JvmRanges::has_z() const {
    const events::Collector collector = jvm_.flags().collector();
    return collector == events::Collector::kZ || collector == events::Collector::kGenerationalZ;
}

Ranges JvmRanges::heap_in(const std::vector<Mapping>& mappings) const {
    if (!has_z()) return Ranges({heap_.reserved});
    Ranges views;
    for (const Mapping& mapping : mappings) {
        const std::string_view name = base_name(mapping.path);
        if (mapping.is_shared && (name.starts_with("memfd:java_heap") || name.starts_with("java_heap.")))
            views.append(mapping.range);
    }
    return views;
}

std::vector<Range> JvmRanges::z_tables() const {
    const auto z = *jvm_.confirm(
        [&](vmstructs::Lookup& in) { return hotspot::ZLayout::read(in, heap_.object, jvm_.flags().collector()); });
    std::vector<Range> tables;
    for (const Address map : {z.page_map, z.forwarding_maps[0], z.forwarding_maps[1]}) {
        if (map != 0) tables.push_back({map, map + z.granules * sizeof(Address)});
    }
    return tables;
}

void JvmRanges::refresh_metaspace() {
    std::vector<Range> all;
    for (const hotspot::MetaspaceList& list : metaspace_lists_) {
        const std::vector<Range> nodes = list.nodes(jvm_.process());
        if (nodes.empty()) return;
        all.insert(all.end(), nodes.begin(), nodes.end());
    }
    metaspace_ = Ranges(std::move(all));
}

Ranges JvmRanges::stacks_in(const std::vector<Mapping>& mappings) const {
    const Process& process = jvm_.process();
    std::vector<Range> stacks;
    const auto add_java_stack = [&](Address thread) {
        const auto [base, bytes] = process.at<std::array<uint64_t, 2>>(thread + stacks_->base);
        if (bytes <= kMaxStackBytes) stacks.push_back({base - bytes, base});
    };
    if (stacks_) stacks_->list.for_each(process, add_java_stack);
    for (const pid_t thread : numbered_entries(process.directory(), "task")) {
        if (thread != process.pid()) stacks.push_back(pthread_stack(mappings, thread));
    }
    for (const Mapping& mapping : mappings) {
        if (mapping.path == "[stack]") stacks.push_back(mapping.range);
    }
    return Ranges(std::move(stacks));
}

void JvmRanges::claim_in(AddressMap& map, const std::vector<Mapping>& mappings) {
    using enum events::Resident::Part;
    refresh_metaspace();
    map.claim(heap_in(mappings), kHeap);
    map.claim(Ranges(code_.ranges), kCode);
    map.claim(metaspace_, kMetaspace);
    map.claim(stacks_in(mappings), kStacks);
    map.claim(tables_, kCollector);
}

}  // namespace heapsnoop::target
