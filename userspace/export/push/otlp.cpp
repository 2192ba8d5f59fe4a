// OTLP/HTTP profiles. protobuf/CMakeLists.txt sets the schema's version.
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdlib>
#include <map>
#include <protozero/pbf_builder.hpp>
#include <protozero/pbf_message.hpp>

#include "export/push/protocol.h"
#include "protobuf/otlp.h"
#include "render/labels.h"
#include "render/pprof/gzip.h"

namespace heapsnoop::exporting {
namespace {

namespace otlp = protobuf::otlp;
using protozero::pbf_builder;
using Request = otlp::ExportProfilesServiceRequest;
using Table = otlp::ProfilesDictionary;

/// Each entry is written when it is first used. Entry 0 of every table is the empty one.
class OtlpDictionary {
public:
    explicit OtlpDictionary(const analysis::Names& names)
        : names_(names), frame_locations_(names.frames.size()), class_locations_(names.texts.size()) {
        using enum otlp::ProfilesDictionary;
        for (const Table table :
             {kMappingTable, kLocationTable, kFunctionTable, kLinkTable, kStringTable, kAttributeTable, kStackTable}) {
            index(table, "");
        }
    }

    const std::string& bytes() const { return bytes_; }
    int32_t string(const std::string& text) { return index(Table::kStringTable, text); }

    /// Leaf first, and the leaf is the class.
    int32_t stack(analysis::RowKey key) {
        int32_t& type = class_locations_[key.type];
        if (type == 0) type = location(render::class_label(key.type, names_), {});
        std::vector<int32_t> path{type};
        for (events::StackId stack = key.place; stack != 0; stack = names_.stacks[stack].caller) {
            const events::FrameId id = names_.stacks[stack].frame;
            int32_t& frame = frame_locations_[id];
            if (frame == 0) frame = location(render::method_label(id, names_), names_.frames[id]);
            path.push_back(frame);
        }
        std::string entry;
        pbf_builder<otlp::Stack>(entry).add_packed_int32(otlp::Stack::kLocationIndices, path.begin(), path.end());
        return index(Table::kStackTable, entry);
    }

private:
    int32_t index(Table table, const std::string& entry) {
        auto& indexes = indexes_[table];
        const auto [found, is_new] = indexes.try_emplace(entry, indexes.size());
        if (is_new) pbf_builder<Table>(bytes_).add_bytes(table, entry);
        return found->second;
    }

    int32_t frame_type(events::FrameKind kind) {
        std::string entry;
        {
            pbf_builder<otlp::KeyValueAndUnit> attribute(entry);
            attribute.add_int32(otlp::KeyValueAndUnit::kKeyStrindex, string("profile.frame.type"));
            pbf_builder<otlp::AnyValue> value(attribute, otlp::KeyValueAndUnit::kValue);
            value.add_string(otlp::AnyValue::kStringValue, kind == events::FrameKind::kNative ? "native" : "jvm");
        }
        return index(Table::kAttributeTable, entry);
    }

    int32_t location(const std::string& name, const events::Frame& frame) {
        std::string function_entry, entry;
        pbf_builder<otlp::Function> function(function_entry);
        function.add_int32(otlp::Function::kNameStrindex, string(name));
        function.add_int32(otlp::Function::kFilenameStrindex, string(names_.texts[frame.file]));
        pbf_builder<otlp::Location> location(entry);
        pbf_builder<otlp::Line> line(location, otlp::Location::kLines);
        line.add_int32(otlp::Line::kFunctionIndex, index(Table::kFunctionTable, function_entry));
        line.add_int64(otlp::Line::kLine, frame.line);
        line.commit();
        const std::array attributes{frame_type(frame.kind)};
        location.add_packed_int32(otlp::Location::kAttributeIndices, attributes.begin(), attributes.end());
        return index(Table::kLocationTable, entry);
    }

    const analysis::Names& names_;
    std::string bytes_;
    std::map<Table, boost::unordered_flat_map<std::string, int32_t>> indexes_;
    std::vector<int32_t> frame_locations_, class_locations_;
};

std::string otlp_resource(const WindowSummary& summary) {
    std::string resource;
    pbf_builder<otlp::Resource> writer(resource);
    const auto add = [&](const char* key, const auto& write_value) {
        pbf_builder<otlp::KeyValue> attribute(writer, otlp::Resource::kAttributes);
        attribute.add_string(otlp::KeyValue::kKey, key);
        pbf_builder<otlp::AnyValue> value(attribute, otlp::KeyValue::kValue);
        write_value(value);
    };
    const Labels& labels = summary.labels;
    // Parca drops process.pid, which is no string, and would take two JVMs of one service for one.
    const std::string instance = labels.host + ':' + std::to_string(labels.pid);
    const std::pair<const char*, const std::string&> texts[] = {
        {"service.name", labels.service},
        {"service.instance.id", instance},
        {"host.name", labels.host},
        {"container.id", labels.container},
        {"k8s.container.name", labels.container_name},
        {"k8s.pod.name", labels.pod},
        {"k8s.namespace.name", labels.pod_namespace},
        {"process.runtime.version", summary.start.java_version}};
    for (const auto& text : texts) {
        if (text.second.empty()) continue;
        add(text.first, [&](auto& value) { value.add_string(otlp::AnyValue::kStringValue, text.second); });
    }
    add("process.pid", [&](auto& value) { value.add_int64(otlp::AnyValue::kIntValue, labels.pid); });
    return resource;
}

struct OtlpType {
    const char* name;
    const char* unit;
    analysis::Usage analysis::UsageRow::*usage;
    uint64_t analysis::Usage::*measure;
};

constexpr OtlpType kOtlpTypes[] = {
    {"alloc_objects", "count", &analysis::UsageRow::allocated, &analysis::Usage::objects},
    {"alloc_space", "bytes", &analysis::UsageRow::allocated, &analysis::Usage::bytes},
    {"inuse_objects", "count", &analysis::UsageRow::in_use, &analysis::Usage::objects},
    {"inuse_space", "bytes", &analysis::UsageRow::in_use, &analysis::Usage::bytes},
};

/// Empty if it would have no samples.
std::string otlp_profile(const OtlpType& type, const WindowSummary& summary, std::span<const analysis::UsageRow> rows,
                         OtlpDictionary& dictionary) {
    std::string bytes;
    pbf_builder<otlp::Profile> profile(bytes);
    for (const analysis::UsageRow& row : rows) {
        const std::array values{std::min<uint64_t>(row.*type.usage.*type.measure, INT64_MAX)};
        if (values[0] == 0) continue;
        pbf_builder<otlp::Sample> sample(profile, otlp::Profile::kSamples);
        sample.add_int32(otlp::Sample::kStackIndex, dictionary.stack(row.key));
        sample.add_packed_uint64(otlp::Sample::kValues, values.begin(), values.end());
    }
    if (bytes.empty()) return bytes;

    const auto add_type = [&](otlp::Profile field, const std::string& name, const char* unit) {
        pbf_builder<otlp::ValueType> value_type(profile, field);
        value_type.add_int32(otlp::ValueType::kTypeStrindex, dictionary.string(name));
        value_type.add_int32(otlp::ValueType::kUnitStrindex, dictionary.string(unit));
    };
    add_type(otlp::Profile::kSampleType, (summary.is_off_heap() ? "off_heap_" : "") + std::string(type.name),
             type.unit);
    add_type(otlp::Profile::kPeriodType, "space", "bytes");
    profile.add_uint64(otlp::Profile::kPeriod, std::max<uint64_t>(summary.start.interval_bytes, 1));
    // A snapshot has no duration, or Parca would take it for a difference.
    const WallTime start = type.usage == &analysis::UsageRow::in_use ? summary.end : summary.profile->start;
    profile.add_fixed64(otlp::Profile::kTimeUnixNano, unix_ns(start));
    profile.add_uint64(otlp::Profile::kDurationNano, unix_ns(summary.end) - unix_ns(start));
    std::array<char, 16> id{};
    arc4random_buf(id.data(), id.size());
    profile.add_bytes(otlp::Profile::kProfileId, id.data(), id.size());
    return bytes;
}

std::string export_request(const WindowSummary& summary, const std::string& profile, const OtlpDictionary& dictionary) {
    std::string request;
    pbf_builder<Request> writer(request);
    {
        pbf_builder<otlp::ResourceProfiles> resource(writer, Request::kResourceProfiles);
        resource.add_message(otlp::ResourceProfiles::kResource, otlp_resource(summary));
        pbf_builder<otlp::ScopeProfiles> profiles(resource, otlp::ResourceProfiles::kScopeProfiles);
        pbf_builder<otlp::InstrumentationScope> scope(profiles, otlp::ScopeProfiles::kScope);
        scope.add_string(otlp::InstrumentationScope::kName, "heapsnoop");
        scope.add_string(otlp::InstrumentationScope::kVersion, HEAPSNOOP_VERSION);
        scope.commit();
        profiles.add_message(otlp::ScopeProfiles::kProfiles, profile);
    }
    writer.add_message(Request::kDictionary, dictionary.bytes());

    std::string body;
    const render::Output out = [&](std::string_view piece) { body += piece; };
    render::Gzip gzip(out);
    gzip.write(request);
    gzip.finish();
    return body;
}

/// One for each type. Pyroscope keeps those profiles of a request that pass its rate limit and answers 429 for the
/// others, so a second try of a request with several would count some twice.
std::vector<std::string> export_requests(const WindowSummary& summary, std::span<const analysis::UsageRow> rows) {
    std::vector<std::string> bodies;
    for (const OtlpType& type : kOtlpTypes) {
        OtlpDictionary dictionary(summary.profile->names);
        const std::string profile = otlp_profile(type, summary, rows, dictionary);
        if (!profile.empty()) bodies.push_back(export_request(summary, profile, dictionary));
    }
    return bodies;
}

bool has_rejected_profiles(const std::string& body) try {
    using Response = otlp::ExportProfilesServiceResponse;
    using Partial = otlp::ExportProfilesPartialSuccess;
    protozero::pbf_message<Response> response(body);
    if (!response.next(Response::kPartialSuccess, protozero::pbf_wire_type::length_delimited)) return false;
    protozero::pbf_message<Partial> partial(response.get_view());
    return partial.next(Partial::kRejectedProfiles, protozero::pbf_wire_type::varint) && partial.get_int64() > 0;
} catch (const protozero::exception&) {
    return false;
}

}  // namespace

const Protocol kOtlp{
    .name = "otlp",
    .path = "/v1development/profiles",
    .headers = {{"Content-Type", "application/x-protobuf"}, {"Content-Encoding", "gzip"}},
    .limits = kPyroscopeLimits,
    .max_age = std::chrono::nanoseconds::max(),
    .max_tries = UINT32_MAX,
    .encode = export_requests,
    .may_retry = [](unsigned status) { return status == 429 || (status >= 502 && status <= 504); },
    .is_partly_refused = has_rejected_profiles,
};

}  // namespace heapsnoop::exporting
