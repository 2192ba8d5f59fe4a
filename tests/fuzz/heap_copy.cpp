// The input is read as a JVM's classes and roots. Then each three bytes of it change one byte of a small sound heap, of
// its stack or of its code.
#include <cstdlib>

#include "render/retention/retention.h"
#include "retention/answers/histogram.h"
#include "tests/unit/hotspot/fake_jvm.h"
#include "tests/unit/retention/fake_heap.h"
#include "util/error.h"

namespace heapsnoop::retention {
namespace {

constexpr uint64_t kHeapBytes = 1536;

void fill(FakeHeap& heap) {
    const Address leaf = heap.make(heap.pair), list = heap.make(heap.pair, {heap.make(heap.pair, {leaf}), leaf});
    const Address chunk = heap.make(heap.chunk);
    heap.put<uint32_t>(chunk + 12, 8);
    heap.put(chunk + 40, heap.make(heap.array, std::vector<Address>(16)));
    heap.hold_statically("all",
                         heap.make(heap.array, {list, chunk, heap.make(heap.soft, {heap.make(heap.pair, {list})}),
                                                heap.make(heap.weak, {heap.make(heap.pair)})}));
    heap.hold_on_stack({heap.make(heap.pair, {leaf})});
}

void search(std::span<const uint8_t> input, uint8_t variant) {
    FakeHeap heap(kHeapBytes);
    fill(heap);
    Snapshot& snapshot = heap.snapshot;
    hotspot::FakeJvm jvm(25);
    const std::array parts{snapshot.heap.from(FakeHeap::kStart), snapshot.heap.from(FakeHeap::kStart),
                           snapshot.outside.from(FakeHeap::kStack),
                           std::as_writable_bytes(std::span(jvm.memory.bytes))};
    for (; input.size() >= 3; input = input.subspan(3)) {
        const std::span<std::byte> part = parts[input[0] >> 6];
        part[(input[0] << 8 | input[1]) % part.size()] ^= std::byte{input[2]};
    }
    if ((variant & 1) != 0) snapshot.collector = events::Collector::kShenandoah;
    if ((variant & 2) != 0) snapshot.threads[0].running = std::exchange(snapshot.threads[0].anchor, {});
    snapshot.extent.z = {
        .kind = static_cast<hotspot::ZKind>(variant >> 2 & 3), .offset_mask = (1 << 21) - 1, .stale_mask = 8};
    snapshot.extent.z.forwardings[0] = {{{0, 1 << 21}, 3, {FakeHeap::kStack + 128, FakeHeap::kStack + 256}}};
    hotspot::FrameWalker walker(jvm.memory, jvm.layout, {0, 4, 2, 0, 1, 2, 3, 32});

    const HeapReader reader(snapshot);
    ObjectGraph graph;
    Tracer tracer(reader, (variant & 16) != 0 ? &walker : nullptr, graph);
    if (!tracer.trace()) return;
    analysis::RetentionReport report{.classes = histogram(reader, graph, tracer.marks(), Counted::kAll)};
    Chains chains(graph);
    report.rows = rows_by_class(graph, chains, std::vector<bool>(graph.classes.size(), true), 5);
    report.retention = summarize(graph, {}, analysis::Grouper({}), variant >> 5);
    for (const auto write :
         {render::write_retention_text, render::write_retention_json, render::write_retention_collapsed}) {
        write(report, render::kAllRows, [](std::string_view) {});
    }
}

void read_metadata(std::span<const uint8_t> input) {
    hotspot::FakeMemory memory;
    memory.bytes.assign(input.begin(), input.end());
    const hotspot::ClassLayout layout{
        25, 0, 0, 8, 24, 32, 0, 8, 16, 24, 32, 20, 64, 40, 42, 48, 56, 0, 56, input.size() % 2 == 0, 2, 21, 0, {0, 2}};
    hotspot::JavaClass::read(memory, layout, {.references = {true}, .classes = {true}}, 8);
    hotspot::read_storage(memory, 8);
    hotspot::HeapExtent extent;
    const hotspot::ZLayout z{static_cast<hotspot::ZKind>(1 + input.size() % 3), 8, 4, {40, 0}, 0, 16, 0, 8, 16};
    z.read_pages(memory, extent.ranges, extent.used_bytes, extent.z);
}

}  // namespace
}  // namespace heapsnoop::retention

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    if (size == 0) return 0;
    heapsnoop::retention::read_metadata({data, size});
    try {
        heapsnoop::retention::search({data + 1, size - 1}, data[0]);
    } catch (const heapsnoop::Error&) {
        return 0;
    }
    return 0;
}
