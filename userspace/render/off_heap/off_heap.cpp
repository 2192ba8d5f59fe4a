#include "render/off_heap/off_heap.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/outside/outside_growth.h"
#include "render/labels.h"
#include "render/output.h"
#include "render/text/table.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

struct Pool {
    std::string_view frames;  // how their classes or native functions begin
    std::string_view owner, remedy;
};

constexpr Pool kPools[] = {
    {"io.netty.buffer.PoolArena", "Netty",
     "-Dio.netty.leakDetection.level=paranoid names the buffers that are not released"},
    {"io.netty.buffer.AdaptivePoolingAllocator", "Netty",
     "-Dio.netty.leakDetection.level=paranoid names the buffers that are not released"},
    {"rocksdb::Arena", "RocksDB", "its write buffer settings bound them"},
};

const Pool* pool_in(events::StackId stack, const analysis::Names& names) {
    for (const events::FrameId id : names.frames_of(stack)) {
        const events::Frame& frame = names.frames[id];
        const std::string& name = names.texts[frame.type != 0 ? frame.type : frame.method];
        const auto* pool = std::ranges::find_if(kPools, [&](const Pool& one) { return name.starts_with(one.frames); });
        if (pool != std::end(kPools)) return pool;
    }
    return nullptr;
}

}  // namespace

std::string off_heap_basis(const analysis::Report& report) {
    const analysis::History& history = report.history;
    if (!history.young_basis) return "";
    std::string text = fmt::format("Frees are known up to {}. Blocks from before the recording are in no row.",
                                   time_label(history.young_horizon_ns()));
    if (report.unexamined.samples != 0) {
        text +=
            fmt::format(" {} that was allocated later is left out.", format_bytes(report.unexamined.bytes.estimate));
    }
    return text;
}

std::optional<Note> pool_note(const analysis::Report& report) {
    constexpr size_t kRowsLookedAt = 10;
    if (!report.history.is_off_heap) return {};
    for (const analysis::Report::Row& row : first_of(report.rows, kRowsLookedAt)) {
        const Pool* pool = pool_in(report.profile.rows()[row.index].first_stack, report.names);
        if (pool == nullptr) continue;
        return Note{"pool",
                    fmt::format("{} is charged with the chunks that it added to a pool of {}. Other lines use them "
                                "too, and one of those may be what keeps them full; {}.",
                                brief_row_label(row.index, report.profile), pool->owner, pool->remedy)};
    }
    return {};
}

std::optional<Note> not_resident_note(const analysis::Report& report) {
    constexpr uint64_t kMuchBytes = 32 << 20;
    if (!report.history.is_off_heap || report.history.start.segment_ns != 0) return {};
    const uint64_t held_bytes = report.confirmed.bytes.low + report.unchecked.bytes.low;
    const std::optional<uint64_t> grown_bytes = analysis::OutsideGrowth(report.profile).bytes;
    if (!grown_bytes || held_bytes < 2 * *grown_bytes + kMuchBytes) return {};
    return Note{
        "not_resident",
        fmt::format("Resident memory outside the heap and files grew by only {}. The rest replaces older blocks, maps "
                    "files, or has not been touched, like most of a thread's stack.",
                    format_bytes(*grown_bytes))};
}

std::optional<Note> other_memory_note(const analysis::Report& report) {
    if (report.history.is_off_heap || report.history.start.off_heap_interval_bytes == 0) return {};
    return Note{"has_off_heap", "This is the Java heap. `heapsnoop report FILE --off-heap` shows malloc and mmap."};
}

std::string off_heap_summary(const analysis::Profile& profile) {
    constexpr size_t kRows = 5;
    const analysis::Report live(profile, analysis::View::kLive, analysis::Measure::kBytes);
    if (missing_evidence(live)) return "";
    std::string text = "\n";
    write_survivors_table(live, kRows, [&text](std::string_view piece) { text += piece; });
    text += "\n";
    if (const auto note = pool_note(live)) text += paragraph("Note", note->text);
    return text + paragraph("Next", "`heapsnoop report FILE --off-heap --view leaks` shows what keeps growing.");
}

}  // namespace heapsnoop::render
