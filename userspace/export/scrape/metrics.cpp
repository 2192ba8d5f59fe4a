#include "export/scrape/metrics.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <map>

#include "export/escaping.h"
#include "render/memory/parts.h"

namespace heapsnoop::exporting {
namespace {

using Seconds = std::chrono::duration<double>;

/// The result ends with a comma.
std::string metric_label(std::string_view name, std::string_view value) {
    return fmt::format("{}={},", name, quoted_text(value));
}

/// Gathers the lines of each metric, which must be written together. A name that ends in _total is a counter's.
class Exposition {
public:
    void add(const std::string& name, std::string_view help, std::string_view labels, auto value) {
        std::string& lines = families_[name];
        if (lines.empty()) {
            const char* type = name.ends_with("_total") ? "counter" : "gauge";
            lines = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
        }
        lines += labels.empty() ? fmt::format("{} {}\n", name, value)
                                : fmt::format("{}{{{}}} {}\n", name, labels.substr(0, labels.size() - 1), value);
    }

    std::string text() const {
        std::string all;
        for (const auto& [name, lines] : families_) all += lines;
        return all;
    }

private:
    std::map<std::string, std::string> families_;
};

void expose_memory(Exposition& out, const std::string& labels, const events::Gauges& gauges) {
    const events::Resident& resident = gauges.resident;
    const auto add_known = [&](const std::string& name, std::string_view help, uint64_t value) {
        if (value != 0) out.add("heapsnoop_jvm_" + name, help, labels, value);
    };
    add_known("threads", "Java threads, without virtual ones.", gauges.threads);
    add_known("classes", "Classes that are loaded.", gauges.classes);
    add_known("class_loaders", "Class loaders that have not been unloaded.", gauges.class_loaders);
    add_known("cgroup_used_bytes", "Page cache and other processes included.", gauges.cgroup_used_bytes);
    add_known("cgroup_limit_bytes", "The tightest limit on the JVM's memory.", gauges.cgroup_limit_bytes);
    add_known("malloc_free_bytes", "Resident and free in glibc's arenas.", resident.malloc_free_bytes);
    if (!resident.is_known()) return;
    if (resident.has_direct)
        out.add("heapsnoop_jvm_direct_buffer_bytes", "Resident or not.", labels, resident.direct_bytes);
    for (const render::PartName& name : render::kPartNames) {
        if (const auto bytes = render::part_bytes(resident, name.part)) {
            out.add("heapsnoop_jvm_resident_part_bytes", "Where the resident memory is.",
                    labels + metric_label("part", name.word), *bytes);
        }
    }
}

std::string labels_of(const WindowSummary& jvm) {
    std::string labels;
    for (const auto& [name, value] : label_pairs(jvm.labels)) {
        labels += metric_label(name, value);
        // In Kubernetes, Prometheus gives these two names to the daemon's own pod, and renames the JVM's.
        if (name == "namespace" || name == "pod") labels += "jvm_" + metric_label(name, value);
    }
    return labels;
}

/// `prefix` begins the metrics' names.
void expose_sites(Exposition& out, const std::string& prefix, const std::string& labels, const TopSites& top) {
    const auto add_sites = [&](const char* name, std::string_view help, const std::vector<SiteValue>& sites) {
        for (const auto& [site, type, value] : sites) {
            out.add(prefix + name, help, labels + metric_label("site", site) + metric_label("class", type), value);
        }
    };
    add_sites("live_bytes", "Estimated live bytes of the sites that hold most.", top.by_live_bytes);
    add_sites("allocation_bytes_per_second", "Over the last window, of the sites that allocated most.",
              top.by_bytes_per_second);
}

void expose_off_heap(Exposition& out, const WindowSummary& jvm) {
    const std::string labels = labels_of(jvm);
    out.add("heapsnoop_jvm_off_heap_allocated_bytes_total", "Estimated bytes from malloc and mmap.", labels,
            jvm.totals.allocated.bytes);
    if (!jvm.sites) return;
    if (jvm.tracks_live())
        out.add("heapsnoop_jvm_off_heap_live_bytes", "Of those, the bytes that are not freed.", labels,
                jvm.sites->live_bytes);
    expose_sites(out, "heapsnoop_site_off_heap_", labels, *jvm.sites);
}

void expose_jvm(Exposition& out, const WindowSummary& jvm) {
    const std::string labels = labels_of(jvm);
    const auto add = [&](const std::string& name, std::string_view help, auto value) {
        out.add("heapsnoop_jvm_" + name, help, labels, value);
    };
    add("trace_start_time_seconds", "When tracing began. Live bytes and counters start from zero then.",
        Seconds(jvm.traced_since.time_since_epoch()).count());
    add("window_end_time_seconds", "The moment that this JVM's figures describe.",
        Seconds(jvm.end.time_since_epoch()).count());
    add("allocated_bytes_total", "Estimated bytes allocated.", jvm.totals.allocated.bytes);
    add("allocated_objects_total", "Estimated objects allocated.", jvm.totals.allocated.objects);
    add("samples_total", "Allocations sampled.", jvm.totals.samples);
    add("collections_total", "Garbage collections seen.", jvm.totals.collections);
    add("lost_samples_total", "Samples dropped with no other to carry their weight.", jvm.totals.lost_samples);
    add("lost_bytes_total", "The bytes that lost samples stood for.", jvm.totals.lost_bytes);
    add("incomplete_stacks_total", "Stacks that could not be walked to their root.", jvm.totals.failed_stacks);
    add("reading_seconds_total", "The daemon's time on this JVM's samples.", Seconds(jvm.reading_time).count());
    if (const uint64_t bytes = jvm.gauges.heap_used_bytes) add("heap_used_bytes", "Heap in use, garbage too.", bytes);
    if (const uint64_t bytes = jvm.start.heap_max_bytes) add("heap_max_bytes", "The heap's limit.", bytes);
    if (const uint64_t bytes = jvm.gauges.rss_bytes) add("resident_bytes", "The JVM's resident memory.", bytes);
    expose_memory(out, labels, jvm.gauges);
    if (!jvm.sites) return;

    if (jvm.tracks_live()) {
        add("live_bytes",
            "Estimated bytes allocated since tracing began that have survived a collection and are "
            "not known to be freed.",
            jvm.sites->live_bytes);
    }
    expose_sites(out, "heapsnoop_site_", labels, *jvm.sites);
}

void expose_pushes(Exposition& out, const PushCounts& counts) {
    const std::string receiver = metric_label("receiver", counts.receiver);
    const std::pair<const char*, uint64_t> outcomes[] = {{"sent", counts.sent},
                                                         {"rejected", counts.rejected},
                                                         {"abandoned", counts.abandoned},
                                                         {"expired", counts.expired},
                                                         {"overflowed", counts.overflowed}};
    for (const auto& [outcome, count] : outcomes) {
        out.add("heapsnoop_push_profiles_total", "Profiles, by what became of them.",
                receiver + metric_label("outcome", outcome), count);
    }
    out.add("heapsnoop_push_thinned_profiles_total", "Profiles thinned to fit.", receiver, counts.thinned);
    out.add("heapsnoop_push_failed_requests_total", "Requests that failed.", receiver, counts.failed_requests);
    out.add("heapsnoop_push_queue_bytes", "Profiles that wait to be sent.", receiver, counts.queued_bytes);
}

void expose_storage(Exposition& out, const Storage& storage) {
    out.add("heapsnoop_unrecorded_jvms", "Traced JVMs whose recordings cannot be written.", "",
            storage.unrecorded_jvms);
    out.add("heapsnoop_recordings_bytes", "What the quota counts.", "", storage.used_bytes);
    out.add("heapsnoop_disk_free_bytes", "On the disk of the recordings.", "", storage.disk_free_bytes);
    for (const auto& [reason, count] :
         {std::pair{"quota", storage.removed_for_quota}, {"disk", storage.removed_for_disk}}) {
        out.add("heapsnoop_removed_recordings_total", "Recordings that the daemon has removed.",
                metric_label("reason", reason), count);
    }
}

void expose_process(Exposition& out, WallTime started) {
    out.add("heapsnoop_build_info", "The version.", metric_label("version", HEAPSNOOP_VERSION), 1);
    out.add("process_start_time_seconds", "When the daemon started.", "", Seconds(started.time_since_epoch()).count());
    out.add("process_cpu_seconds_total", "The daemon's CPU time, without what sampling costs in the JVMs.", "",
            static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
    if (uint64_t mapped_pages = 0, pages = 0; std::ifstream("/proc/self/statm") >> mapped_pages >> pages) {
        out.add("process_resident_memory_bytes", "The daemon's memory, without eBPF maps.", "", pages * getpagesize());
    }
}

}  // namespace

std::string metrics_text(const DaemonMetrics& figures) {
    Exposition out;
    for (const WindowSummary* jvm : figures.jvms) expose_jvm(out, *jvm);
    for (const WindowSummary* jvm : figures.off_heap) expose_off_heap(out, *jvm);
    for (const PushCounts& counts : figures.pushes) expose_pushes(out, counts);
    expose_storage(out, figures.storage);
    expose_process(out, figures.started);

    std::map<std::string, uint64_t> kinds;
    for (const Untraced& jvm : figures.untraced) ++kinds[jvm.kind];
    for (const auto& [kind, count] : kinds) {
        out.add("heapsnoop_untraced_jvms", "JVMs that are not traced; /jvms says why.", metric_label("kind", kind),
                count);
    }
    out.add("heapsnoop_traced_jvms", "JVMs that are traced.", "", figures.jvms.size());
    out.add("heapsnoop_skipped_windows_total", "Windows whose stacks were put off because exporting lagged.", "",
            figures.skipped_windows);
    out.add("heapsnoop_heartbeat_age_seconds", "Since the daemon's loop last came round.", "",
            figures.heartbeat_age.count());

    const bool lacks_sites = std::ranges::any_of(figures.jvms, [](const WindowSummary* jvm) { return !jvm->sites; });
    return (lacks_sites ? "# Live bytes and sites are worked out on demand. Ask again after the next window.\n" : "") +
           out.text();
}

}  // namespace heapsnoop::exporting
