// OTLP/HTTP profiles, as of opentelemetry-proto 1.10.
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdlib>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "export/push/protocol.h"
#include "render/labels.h"
#include "render/pprof/gzip.h"

namespace heapsnoop::exporting {
namespace {

using protozero::pbf_writer;
using Field = protozero::pbf_tag_type;

// The field numbers of each message.
// clang-format off
struct RequestFields { enum : Field { kResourceProfiles = 1, kDictionary = 2 }; };
struct ResponseFields { enum : Field { kPartialSuccess = 1, kRejectedProfiles = 1 }; };
struct ResourceFields { enum : Field { kResource = 1, kScopeProfiles = 2, kAttribute = 1 }; };
struct ScopeFields { enum : Field { kScope = 1, kProfile = 2, kName = 1, kVersion = 2 }; };
struct AttributeFields { enum : Field { kKey = 1, kValue = 2, kString = 1, kInteger = 3 }; };
struct ProfileFields { enum : Field { kType = 1, kSample, kTime, kDuration, kPeriodType, kPeriod, kId }; };
struct TypeFields { enum : Field { kType = 1, kUnit = 2 }; };
struct SampleFields { enum : Field { kStack = 1, kValues = 4 }; };
struct TableFields { enum : Field { kMapping = 1, kLocation, kFunction, kLink, kString, kAttribute, kStack }; };
struct StackFields { enum : Field { kLocations = 1 }; };
struct LocationFields { enum : Field { kLine = 3, kAttributes = 4 }; };
struct LineFields { enum : Field { kFunction = 1, kLine = 2 }; };
struct FunctionFields { enum : Field { kName = 1, kFile = 3 }; };
// clang-format on

/// Each entry is written when it is first used. Entry 0 of every table is the empty one.
class OtlpDictionary {
public:
    explicit OtlpDictionary(const analysis::Names& names)
        : names_(names), frame_locations_(names.frames.size()), class_locations_(names.texts.size()) {
        for (Field table = TableFields::kMapping; table <= TableFields::kStack; ++table) index(table, "");
    }

    const std::string& bytes() const { return bytes_; }
    int32_t string(const std::string& text) { return index(TableFields::kString, text); }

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
        pbf_writer(entry).add_packed_int32(StackFields::kLocations, path.begin(), path.end());
        return index(TableFields::kStack, entry);
    }

private:
    int32_t index(Field table, const std::string& entry) {
        const auto [found, is_new] = indexes_[table].try_emplace(entry, indexes_[table].size());
        if (is_new) pbf_writer(bytes_).add_bytes(table, entry);
        return found->second;
    }

    int32_t frame_type(events::FrameKind kind) {
        std::string value, entry;
        pbf_writer(value).add_string(AttributeFields::kString, kind == events::FrameKind::kNative ? "native" : "jvm");
        pbf_writer(entry).add_int32(AttributeFields::kKey, string("profile.frame.type"));
        pbf_writer(entry).add_message(AttributeFields::kValue, value);
        return index(TableFields::kAttribute, entry);
    }

    int32_t location(const std::string& name, const events::Frame& frame) {
        std::string function, line, entry;
        pbf_writer(function).add_int32(FunctionFields::kName, string(name));
        pbf_writer(function).add_int32(FunctionFields::kFile, string(names_.texts[frame.file]));
        pbf_writer(line).add_int32(LineFields::kFunction, index(TableFields::kFunction, function));
        pbf_writer(line).add_int64(LineFields::kLine, frame.line);
        pbf_writer(entry).add_message(LocationFields::kLine, line);
        const std::array attributes{frame_type(frame.kind)};
        pbf_writer(entry).add_packed_int32(LocationFields::kAttributes, attributes.begin(), attributes.end());
        return index(TableFields::kLocation, entry);
    }

    const analysis::Names& names_;
    std::string bytes_;
    std::array<boost::unordered_flat_map<std::string, int32_t>, TableFields::kStack + 1> indexes_;
    std::vector<int32_t> frame_locations_, class_locations_;
};

std::string otlp_resource(const WindowSummary& summary) {
    std::string resource;
    pbf_writer writer(resource);
    const auto add = [&](const char* key, const auto& write_value) {
        pbf_writer attribute(writer, ResourceFields::kAttribute);
        attribute.add_string(AttributeFields::kKey, key);
        pbf_writer value(attribute, AttributeFields::kValue);
        write_value(value);
    };
    const Labels& labels = summary.labels;
    const std::pair<const char*, const std::string&> texts[] = {
        {"service.name", labels.service},
        {"host.name", labels.host},
        {"container.id", labels.container},
        {"k8s.pod.name", labels.pod},
        {"k8s.namespace.name", labels.pod_namespace},
        {"process.runtime.version", summary.start.java_version}};
    for (const auto& text : texts) {
        if (text.second.empty()) continue;
        add(text.first, [&](pbf_writer& value) { value.add_string(AttributeFields::kString, text.second); });
    }
    add("process.pid", [&](pbf_writer& value) { value.add_int64(AttributeFields::kInteger, labels.pid); });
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
                         const std::vector<int32_t>& stacks, OtlpDictionary& dictionary) {
    std::string bytes;
    pbf_writer profile(bytes);
    for (size_t index = 0; index < rows.size(); ++index) {
        const std::array values{std::min<uint64_t>(rows[index].*type.usage.*type.measure, INT64_MAX)};
        if (values[0] == 0) continue;
        pbf_writer sample(profile, ProfileFields::kSample);
        sample.add_int32(SampleFields::kStack, stacks[index]);
        sample.add_packed_uint64(SampleFields::kValues, values.begin(), values.end());
    }
    if (bytes.empty()) return bytes;

    const auto add_type = [&](Field field, const char* name, const char* unit) {
        pbf_writer value_type(profile, field);
        value_type.add_int32(TypeFields::kType, dictionary.string(name));
        value_type.add_int32(TypeFields::kUnit, dictionary.string(unit));
    };
    add_type(ProfileFields::kType, type.name, type.unit);
    add_type(ProfileFields::kPeriodType, "space", "bytes");
    profile.add_uint64(ProfileFields::kPeriod, std::max<uint64_t>(summary.start.interval_bytes, 1));
    // A snapshot has no duration, or Parca would take it for a difference.
    const WallTime start = type.usage == &analysis::UsageRow::in_use ? summary.end : summary.profile->start;
    profile.add_fixed64(ProfileFields::kTime, unix_ns(start));
    profile.add_uint64(ProfileFields::kDuration, unix_ns(summary.end) - unix_ns(start));
    std::array<char, 16> id{};
    arc4random_buf(id.data(), id.size());
    profile.add_bytes(ProfileFields::kId, id.data(), id.size());
    return bytes;
}

std::string export_request(const WindowSummary& summary, std::span<const analysis::UsageRow> rows) {
    OtlpDictionary dictionary(summary.profile->names);
    std::vector<int32_t> stacks;
    stacks.reserve(rows.size());
    for (const analysis::UsageRow& row : rows) stacks.push_back(dictionary.stack(row.key));

    std::string scope, request;
    pbf_writer(scope).add_string(ScopeFields::kName, "heapsnoop");
    pbf_writer(scope).add_string(ScopeFields::kVersion, HEAPSNOOP_VERSION);
    pbf_writer writer(request);
    {
        pbf_writer resource(writer, RequestFields::kResourceProfiles);
        resource.add_message(ResourceFields::kResource, otlp_resource(summary));
        pbf_writer profiles(resource, ResourceFields::kScopeProfiles);
        profiles.add_message(ScopeFields::kScope, scope);
        for (const OtlpType& type : kOtlpTypes) {
            const std::string profile = otlp_profile(type, summary, rows, stacks, dictionary);
            if (!profile.empty()) profiles.add_message(ScopeFields::kProfile, profile);
        }
    }
    writer.add_message(RequestFields::kDictionary, dictionary.bytes());

    std::string body;
    const render::Output out = [&](std::string_view piece) { body += piece; };
    render::Gzip gzip(out);
    gzip.write(request);
    gzip.finish();
    return body;
}

bool has_rejected_profiles(const std::string& body) try {
    protozero::pbf_reader response(body);
    if (!response.next(ResponseFields::kPartialSuccess, protozero::pbf_wire_type::length_delimited)) return false;
    protozero::pbf_reader partial = response.get_message();
    return partial.next(ResponseFields::kRejectedProfiles, protozero::pbf_wire_type::varint) && partial.get_int64() > 0;
} catch (const protozero::exception&) {
    return false;
}

}  // namespace

const Protocol kOtlp{
    .name = "otlp",
    .path = "/v1development/profiles",
    .headers = "Content-Type: application/x-protobuf\r\nContent-Encoding: gzip\r\n",
    // A collector may pass it on over gRPC, whose default limit is 4 MiB, or to Pyroscope.
    .limits = {.rows = 16'000, .bytes = 4'000'000},
    .max_age = std::chrono::nanoseconds::max(),
    .max_tries = UINT32_MAX,
    .encode = export_request,
    .may_retry = [](unsigned status) { return status == 429 || (status >= 502 && status <= 504); },
    .is_partly_refused = has_rejected_profiles,
};

}  // namespace heapsnoop::exporting
