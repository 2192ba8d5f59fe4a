#include "render/memory/memory_report.h"

#include <fmt/core.h>

#include "render/json/figures.h"
#include "render/labels.h"
#include "render/memory/parts.h"
#include "render/text/table.h"
#include "render/words.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using events::MemoryReport;
using events::Resident;

std::string malloc_remark(const MemoryReport& report) {
    const Resident& resident = report.gauges.resident;
    if (resident.bytes[Resident::kMalloc] == 0)
        return fmt::format("{} is not read, so this counts under other mappings",
                           report.allocator.empty() ? "this allocator" : report.allocator);
    return fmt::format("{} is free, in glibc's {}",
                       resident.malloc_free_bytes == 0 ? "an unknown part" : format_bytes(resident.malloc_free_bytes),
                       plural(report.arenas, "arena"));
}

std::string remark_on(Resident::Part part, const MemoryReport& report) {
    const events::Gauges& gauges = report.gauges;
    if (part == Resident::kMalloc) return malloc_remark(report);
    if (!part_bytes(gauges.resident, part)) return "not found, so this counts under other mappings";
    switch (part) {
        case Resident::kHeap:
            return fmt::format(
                "of at most {}{}", format_bytes(report.jvm.heap_max_bytes),
                report.heap_file_bytes == 0
                    ? ""
                    : "; the cgroup counts all " + format_bytes(report.heap_file_bytes) + " that are committed");
        case Resident::kMetaspace:
            if (gauges.class_loaders == 0) return "";
            return (gauges.classes == 0 ? "" : fmt::format("{} classes, ", gauges.classes)) +
                   plural(gauges.class_loaders, "class loader");
        case Resident::kStacks:
            return gauges.threads == 0 ? "" : plural(gauges.threads, "Java thread");
        case Resident::kCollector:
            return "card tables, marking bitmaps and the like";
        case Resident::kOther:
            return "any other anonymous or shared memory";
        case Resident::kMappedBuffers:
            return "files that the program has mapped";
        case Resident::kFiles:
            return "libraries, the JDK's modules and its archive of classes";
        case Resident::kUnknown:
            return "counted by the kernel, and found in no mapping";
        default:
            return "";
    }
}

std::string direct_buffers(const Resident& resident) {
    if (!resident.has_direct) return "The size of the direct buffers is unknown. They come from malloc.";
    if (resident.direct_bytes == 0) return "There are no direct buffers.";
    return fmt::format("{} of direct buffers. They come from malloc, and count there as far as they have been touched.",
                       format_bytes(resident.direct_bytes));
}

std::string cgroup_use(const events::Gauges& gauges) {
    if (gauges.cgroup_used_bytes == 0) return "Unknown.";
    return fmt::format("{} used{}{}. That includes the page cache and the cgroup's other processes.",
                       format_bytes(gauges.cgroup_used_bytes),
                       gauges.cgroup_limit_bytes == 0 ? ", with no limit"
                                                      : " of a limit of " + format_bytes(gauges.cgroup_limit_bytes),
                       gauges.cgroup_oom_kills == 0 ? "" : "; " + plural(gauges.cgroup_oom_kills, "OOM kill"));
}

std::string step_after_memory(const MemoryReport& report) {
    constexpr uint64_t kNotableBytes = 64 << 20;
    const Resident& resident = report.gauges.resident;
    const uint64_t free_bytes = resident.malloc_free_bytes;
    const uint32_t pid = report.jvm.pid;
    if (free_bytes >= std::max(kNotableBytes, report.gauges.rss_bytes / 5)) {
        return fmt::format(
            "glibc keeps much that is free. `jcmd {} System.trim_native_heap` gives it back, and "
            "MALLOC_ARENA_MAX=2 in the JVM's environment often keeps it small.",
            pid);
    }
    if (resident.bytes[Resident::kMalloc] - free_bytes + resident.bytes[Resident::kOther] >
        std::max(kNotableBytes, resident.bytes[Resident::kHeap])) {
        return fmt::format(
            "`heapsnoop record {} --off-heap`, then `heapsnoop report FILE --off-heap`, shows the lines "
            "that add to malloc and the mappings.",
            pid);
    }
    return fmt::format("`heapsnoop record {}` shows which part grows.", pid);
}

}  // namespace

void write_memory_text(const MemoryReport& report, const Output& out) {
    const events::Start& jvm = report.jvm;
    const events::Gauges& gauges = report.gauges;
    const Resident& resident = gauges.resident;
    out(printable(fmt::format("{} (pid {}, Java {}, {}) has {} resident", jvm.main, jvm.pid, jvm.java_version,
                              word_for(jvm.collector, kCollectors), format_bytes(gauges.rss_bytes))));
    out("\n\n");
    for (const auto& [part, word, label] : kPartNames) {
        const std::optional<uint64_t> bytes = part_bytes(resident, part);
        if (part == Resident::kUnknown && bytes == 0) continue;
        std::string line = fmt::format("{:>10} {:>5}  {:<20}{}", bytes ? format_bytes(*bytes) : "?",
                                       bytes ? percent(*bytes, gauges.rss_bytes) : "", label, remark_on(part, report));
        line.erase(line.find_last_not_of(' ') + 1);
        out(line + "\n");
    }
    out("\n");
    out(paragraph("Buffers", direct_buffers(resident)));
    if (resident.swapped_bytes != 0)
        out(paragraph("Swap", format_bytes(resident.swapped_bytes) + " from outside the heap, which is in no row."));
    out(paragraph("Cgroup", cgroup_use(gauges)));
    out(paragraph("Next", step_after_memory(report)));
}

void write_memory_json(const MemoryReport& report, const Output& out) {
    const events::Start& jvm = report.jvm;
    const events::Gauges& gauges = report.gauges;
    JsonWriter json(out);
    const auto write_members = [&] {
        json.object("jvm", [&] {
            json.member("pid", jvm.pid).member("java_version", jvm.java_version).member("main", jvm.main);
            json.member("collector", word_for(jvm.collector, kCollectors));
            json.member("heap_max_bytes", json_gauge(jvm.heap_max_bytes));
        });
        json.member("rss_bytes", gauges.rss_bytes).member("threads", json_gauge(gauges.threads));
        write_resident_members(json, gauges);
        json.member("allocator", report.allocator.empty() ? std::nullopt : std::optional(report.allocator));
        json.member("arenas", json_gauge(report.arenas)).member("heap_file_bytes", json_gauge(report.heap_file_bytes));
        json.member("cgroup_used_bytes", json_gauge(gauges.cgroup_used_bytes));
        json.member("cgroup_limit_bytes", json_gauge(gauges.cgroup_limit_bytes));
        json.member("cgroup_oom_kills", gauges.cgroup_oom_kills);
    };
    json.object(write_members, JsonWriter::Layout::kLinePerItem);
    out("\n");
}

}  // namespace heapsnoop::render
