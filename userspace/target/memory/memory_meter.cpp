#include "target/memory/memory_meter.h"

#include <numeric>
#include <utility>

#include "target/memory/glibc_malloc.h"
#include "target/process/kernel_text.h"
#include "target/process/page_map.h"

namespace heapsnoop::target {

struct MemoryMeter::Effort {
    bool reads_all;
    uint64_t most_pages;  // of the page map
    uint64_t most_probed_pages;
    uint64_t most_free_blocks;
};

namespace {

using events::Resident;
using hotspot::Range;
using hotspot::Ranges;
using Piece = AddressMap::Piece;

uint64_t less(uint64_t from, uint64_t amount) { return from - std::min(from, amount); }

/// The kernel counts anonymous pages apart from those of files and shared memory, so one part of each kind can go
/// unread: the heap, and mapped buffers unless the heap is of their kind.
struct Unread {
    bool has_private_heap = false, has_shared_heap = false, has_buffers = false;

    explicit Unread(const AddressMap& map) {
        for (const Piece& piece : map.pieces()) {
            has_private_heap |= piece.part == Resident::kHeap && piece.mapping->is_anonymous();
            has_shared_heap |= piece.part == Resident::kHeap && piece.mapping->is_shared;
            has_buffers |= piece.part == Resident::kMappedBuffers;
        }
        has_buffers &= !has_shared_heap;
    }
    Unread() = default;

    bool has(const Piece& piece) const {
        if (piece.part == Resident::kMappedBuffers) return has_buffers;
        return piece.part == Resident::kHeap &&
               (piece.mapping->is_shared ? has_shared_heap : has_private_heap && piece.mapping->is_anonymous());
    }
};

struct ResidentPages {
    Ranges ranges;
    uint64_t file_bytes = 0;
    uint64_t swapped_bytes = 0;  // outside the heap
    bool is_whole = true;
};

/// The smallest first, so that a vast and empty mapping is all that the limit leaves out.
std::optional<ResidentPages> read_pages(const PageMap& pages, const AddressMap& map, const Unread& unread,
                                        uint64_t most_pages) {
    constexpr size_t kMaxRuns = 1 << 22;
    std::vector<Piece> pieces = map.pieces();
    std::ranges::sort(pieces, {}, [](const Piece& piece) { return piece.range.bytes(); });
    PageMap::Found found;
    bool is_whole = true;
    for (const Piece& piece : pieces) {
        if (unread.has(piece)) continue;
        const uint64_t count = piece.range.bytes() / PageMap::page_bytes();
        is_whole = count <= most_pages && found.resident.size() < kMaxRuns;
        if (!is_whole) break;
        most_pages -= count;
        const uint64_t swapped_before_bytes = found.swapped_bytes;
        if (!pages.read(piece.range, found)) return std::nullopt;
        if (piece.part == Resident::kHeap) found.swapped_bytes = swapped_before_bytes;
    }
    return ResidentPages{Ranges(std::move(found.resident)), found.file_bytes, found.swapped_bytes, is_whole};
}

/// The parts of a shared heap's file that are mapped in `where`. ZGC with one generation maps each three times.
uint64_t heap_file_bytes(const AddressMap& map, const Ranges& where) {
    std::vector<Range> offsets;
    for (const auto& [range, part, mapping] : map.pieces()) {
        if (part != Resident::kHeap || !mapping->is_shared) continue;
        const uint64_t shift = mapping->file_offset - mapping->range.start;
        for (const Range& run : where.touching(range))
            offsets.push_back({std::max(run.start, range.start) + shift, std::min(run.end, range.end) + shift});
    }
    return Ranges(std::move(offsets)).bytes();
}

const Mapping* find_mapping(const std::vector<Mapping>& mappings, std::string_view name_start, bool is_writable) {
    const auto found = std::ranges::find_if(mappings, [&](const Mapping& mapping) {
        return mapping.is_writable == is_writable && base_name(mapping.path).starts_with(name_start);
    });
    return found == mappings.end() ? nullptr : &*found;
}

GlibcMalloc find_glibc(const Process& process, const std::vector<Mapping>& mappings, const Ranges& resident,
                       const AddressMap& map) {
    constexpr uint64_t kMostDataBytes = 64 << 10;
    Range brk, data;
    for (const Mapping& mapping : mappings) {
        if (mapping.path == "[heap]") brk = {brk.start == 0 ? mapping.range.start : brk.start, mapping.range.end};
    }
    for (const std::string_view name : {"libc.so.6", "libc-2."}) {
        const Mapping* libc = find_mapping(mappings, name, true);
        if (libc != nullptr && libc->range.bytes() <= kMostDataBytes) data = libc->range;
    }
    return {process, resident, map.unclaimed(), brk, data};
}

std::string other_allocator(const std::vector<Mapping>& mappings) {
    constexpr std::pair<const char*, const char*> kLibraries[] = {
        {"libjemalloc", "jemalloc"}, {"libtcmalloc", "tcmalloc"}, {"libmimalloc", "mimalloc"}, {"ld-musl", "musl"}};
    for (const auto& [library, allocator] : kLibraries) {
        if (find_mapping(mappings, library, false) != nullptr) return allocator;
    }
    return "";
}

/// Adds the pages that were read to their parts, and gives what else the kernel counts to the parts that were not.
void add_up(const AddressMap& map, const ResidentPages& pages, const Unread& unread, const ProcessStatus& status,
            Resident& resident) {
    uint64_t read_bytes = 0, private_heap_bytes = 0;
    for (const Piece& piece : map.pieces()) {
        const uint64_t bytes = pages.ranges.bytes_in(piece.range);
        const bool is_heap = piece.part == Resident::kHeap;
        read_bytes += bytes;
        if (is_heap && piece.mapping->is_anonymous()) private_heap_bytes += piece.range.bytes();
        if (!is_heap || !piece.mapping->is_shared) resident.bytes[piece.part] += bytes;
    }
    uint64_t rest_bytes = less(status.rss_bytes + status.hugetlb_bytes, read_bytes);
    const auto give = [&](Resident::Part part, uint64_t bytes) {
        bytes = std::min(bytes, rest_bytes);
        resident.bytes[part] += bytes;
        rest_bytes -= bytes;
    };
    const uint64_t unread_file_bytes = less(less(status.rss_bytes, status.anonymous_rss_bytes), pages.file_bytes);
    if (unread.has_buffers) give(Resident::kMappedBuffers, unread_file_bytes);
    if (unread.has_private_heap) give(Resident::kHeap, private_heap_bytes);
    if (unread.has_shared_heap) {
        give(Resident::kHeap, heap_file_bytes(map, Ranges({{0, UINT64_MAX}})));
        rest_bytes = 0;  // its other views
    }
    resident.bytes[Resident::kHeap] += heap_file_bytes(map, pages.ranges);
    resident.bytes[Resident::kUnknown] = rest_bytes;
}

}  // namespace

MemoryMeter::MemoryMeter(const Jvm& jvm)
    : jvm_(jvm),
      ranges_(jvm, jvm.process().mappings()),
      class_counters_{jvm.find_counter("java.cls.loadedClasses"), jvm.find_counter("java.cls.sharedLoadedClasses"),
                      jvm.find_counter("java.cls.unloadedClasses"),
                      jvm.find_counter("java.cls.sharedUnloadedClasses")} {
    const auto classes = jvm.confirm([&](auto& in) { return hotspot::ClassLayout::read(in, jvm.major_version()); });
    const auto objects = jvm.confirm([&](auto& in) { return hotspot::ObjectLayout::read(in, jvm.flags()); });
    if (classes && objects) census_.emplace(*classes, *objects, jvm.flags().collector());
}

uint32_t MemoryMeter::classes() const {
    return static_cast<uint32_t>(less(counter(0) + counter(1), counter(2) + counter(3)));
}

uint32_t MemoryMeter::class_loaders() {
    if (!census_) return 0;
    const uint64_t changes = counter(0) + counter(1) + counter(2) + counter(3);
    if ((changes == 0 || changes != class_changes_) && census_->refresh(jvm_.process())) class_changes_ = changes;
    return census_->loaders();
}

std::optional<events::MemoryReport> MemoryMeter::measure(const Effort& effort) {
    const Process& process = jvm_.process();
    const std::vector<Mapping> mappings = process.mappings();
    AddressMap map(mappings);
    ranges_.claim_in(map, mappings);

    PageMap page_map(process);
    page_map.look_for_fork(ranges_.written_page());
    const ProcessStatus before = process.status();
    // Huge pages of hugetlbfs have one count for both kinds.
    const Unread unread = effort.reads_all || before.hugetlb_bytes != 0 ? Unread() : Unread(map);
    const std::optional<ResidentPages> pages = read_pages(page_map, map, unread, effort.most_pages);
    const ProcessStatus after = process.status();
    if (!pages || after.rss_bytes == 0 || (!pages->is_whole && !effort.reads_all)) return std::nullopt;

    events::MemoryReport report;
    Resident& resident = report.gauges.resident;
    const GlibcMalloc glibc = find_glibc(process, mappings, pages->ranges, map);
    // Another allocator leaves glibc's arenas all but empty, and can use the same "[heap]".
    if (glibc.heaps().contains(ranges_.malloc_block())) {
        report.allocator = "glibc";
        report.arenas = glibc.arenas();
        map.claim(glibc.heaps(), Resident::kMalloc);
        map.claim(glibc.mapped_blocks(map.unclaimed(), effort.most_probed_pages), Resident::kMalloc);
        resident.malloc_free_bytes = glibc.free_bytes(effort.most_free_blocks).value_or(0);
    } else {
        report.allocator = other_allocator(mappings);
    }
    add_up(map, *pages, unread, before.rss_bytes < after.rss_bytes ? before : after, resident);
    resident.malloc_free_bytes = std::min(resident.malloc_free_bytes, resident.bytes[Resident::kMalloc]);
    // The page map also calls a page swapped while the kernel migrates it.
    resident.swapped_bytes = std::min(pages->swapped_bytes, after.swap_bytes);
    report.heap_file_bytes = heap_file_bytes(map, Ranges({{0, UINT64_MAX}}));

    report.gauges.class_loaders = class_loaders();
    if (const auto bytes = census_ ? census_->direct_buffer_bytes(process) : std::nullopt) {
        resident.direct_bytes = *bytes;
        resident.has_direct = true;
    }
    return process.ended() ? std::nullopt : std::optional(report);
}

Resident MemoryMeter::resident() {
    constexpr Effort kCheap{false, 1 << 25, 4096, 1 << 15};
    const std::optional<events::MemoryReport> report = measure(kCheap);
    return report && report->gauges.resident.is_known() ? report->gauges.resident : Resident{};
}

events::MemoryReport MemoryMeter::report() {
    constexpr Effort kThorough{true, 1 << 29, 1 << 20, 1 << 22};
    std::optional<events::MemoryReport> report = measure(kThorough);
    const pid_t pid = jvm_.process().pid();
    if (jvm_.process().ended())
        throw Error("process {} has ended; `heapsnoop ps` lists the JVMs that are running", pid);
    if (!report) {
        throw Error("cannot read /proc/{}/pagemap; run heapsnoop with sudo, on a kernel with CONFIG_PROC_PAGE_MONITOR",
                    pid);
    }
    const events::Gauges measured = std::exchange(report->gauges, jvm_.gauges());
    events::Gauges& gauges = report->gauges;
    gauges.resident = measured.resident;
    gauges.rss_bytes = std::accumulate(gauges.resident.bytes.begin(), gauges.resident.bytes.end(), uint64_t{0});
    gauges.threads = jvm_.thread_count().value_or(0);
    gauges.classes = classes();
    gauges.class_loaders = measured.class_loaders;
    report->jvm = jvm_.describe();
    return *report;
}

}  // namespace heapsnoop::target
