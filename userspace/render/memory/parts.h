// The parts of resident memory, as every format names them.
#pragma once

#include <optional>

#include "events/events.h"
#include "util/json.h"

namespace heapsnoop::render {

struct PartName {
    events::Resident::Part part;
    std::string_view word;
    std::string_view label;
};

/// In the order of events::Resident::Part.
inline constexpr PartName kPartNames[] = {
    {events::Resident::kHeap, "heap", "Java heap"},
    {events::Resident::kMetaspace, "metaspace", "metaspace"},
    {events::Resident::kCode, "code", "compiled code"},
    {events::Resident::kStacks, "stacks", "thread stacks"},
    {events::Resident::kCollector, "collector", "collector's tables"},
    {events::Resident::kMalloc, "malloc", "malloc"},
    {events::Resident::kOther, "other", "other mappings"},
    {events::Resident::kMappedBuffers, "mapped_buffers", "mapped buffers"},
    {events::Resident::kFiles, "files", "files"},
    {events::Resident::kUnknown, "unknown", "unknown"},
};
static_assert(std::size(kPartNames) == events::Resident::kParts);

/// Empty for a part that was not located.
inline std::optional<uint64_t> part_bytes(const events::Resident& resident, events::Resident::Part part) {
    const uint64_t bytes = resident.bytes[part];
    return bytes == 0 && part <= events::Resident::kMalloc ? std::nullopt : std::optional(bytes);
}

/// The members `classes`, `class_loaders` and `resident`.
void write_resident_members(JsonWriter& json, const events::Gauges& gauges);
/// All gauges but the time and the count of allocation.
void write_gauge_members(JsonWriter& json, const events::Gauges& gauges);

}  // namespace heapsnoop::render
