#include "render/memory/parts.h"

#include "render/json/figures.h"

namespace heapsnoop::render {

void write_resident_members(JsonWriter& json, const events::Gauges& gauges) {
    const events::Resident& resident = gauges.resident;
    const auto write_parts = [&](JsonWriter&) {
        for (const PartName& name : kPartNames)
            json.member(std::string(name.word) + "_bytes", part_bytes(resident, name.part));
    };
    const bool is_known = resident != events::Resident{};
    json.member("classes", json_gauge(gauges.classes)).member("class_loaders", json_gauge(gauges.class_loaders));
    json.member("resident", is_known ? std::optional(write_parts) : std::nullopt);
    json.member("malloc_free_bytes", json_gauge(resident.malloc_free_bytes));
    json.member("direct_buffer_bytes", resident.has_direct ? std::optional(resident.direct_bytes) : std::nullopt);
    json.member("swapped_bytes", is_known ? std::optional(resident.swapped_bytes) : std::nullopt);
}

void write_gauge_members(JsonWriter& json, const events::Gauges& gauges) {
    json.member("heap_used_bytes", json_gauge(gauges.heap_used_bytes));
    json.member("heap_committed_bytes", json_gauge(gauges.heap_committed_bytes));
    json.member("metaspace_bytes", json_gauge(gauges.metaspace_bytes));
    json.member("threads", json_gauge(gauges.threads)).member("rss_bytes", json_gauge(gauges.rss_bytes));
    json.member("cgroup_used_bytes", json_gauge(gauges.cgroup_used_bytes));
    json.member("cgroup_limit_bytes", json_gauge(gauges.cgroup_limit_bytes));
    json.member("cgroup_oom_kills", gauges.cgroup_oom_kills);
    write_resident_members(json, gauges);
}

}  // namespace heapsnoop::render
