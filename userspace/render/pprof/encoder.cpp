#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <protozero/pbf_builder.hpp>

#include "protobuf/pprof.h"
#include "render/labels.h"
#include "render/pprof/gzip.h"
#include "render/pprof/pprof.h"
#include "util/text.h"

namespace heapsnoop::render {
namespace {

namespace pprof = protobuf::pprof;
using protozero::pbf_builder;

constexpr uint64_t kMappingId = 1;
constexpr uint64_t kAddressLimit = INT64_MAX;

int64_t non_negative(uint64_t value) { return static_cast<int64_t>(std::min<uint64_t>(value, INT64_MAX)); }

/// "com/example/Cache.java", which `pprof -list` finds under a source folder.
std::string source_path(const events::Frame& frame, const analysis::Names& names) {
    const std::string& file = names.texts[frame.file];
    const std::string& type = names.texts[frame.type];
    if (file.empty()) return "";
    // pprof opens this path, so a JVM must not be able to lead it out of the source folders.
    std::string path = frame.kind == events::FrameKind::kJava ? type.substr(0, type.rfind('.') + 1) : "";
    std::ranges::replace(path, '.', '/');
    return path.erase(0, path.find_first_not_of('/')) + file.substr(file.rfind('/') + 1);
}

/// Protobuf lets repeated fields interleave, so each string, function and location is written when it is first used,
/// and no sample is held back. That also numbers them 1..N in order, as Parca demands.
class PprofEncoder {
public:
    PprofEncoder(const PprofHeader& header, analysis::By by, const analysis::Names& names, const Output& out)
        : types_(header.types),
          by_(by),
          names_(names),
          gzip_(out),
          frame_locations_(names.frames.size()),
          class_locations_(names.texts.size()) {
        string_id("");
        if (types_ != PprofHeader::Types::kInUse) {
            add_value_type(pprof::Profile::kSampleType, "alloc_objects", "count");
            add_value_type(pprof::Profile::kSampleType, "alloc_space", "bytes");
        }
        if (types_ != PprofHeader::Types::kAllocated) {
            add_value_type(pprof::Profile::kSampleType, "inuse_objects", "count");
            add_value_type(pprof::Profile::kSampleType, "inuse_space", "bytes");
        }
        add_value_type(pprof::Profile::kPeriodType, "space", "bytes");
        profile_.add_int64(pprof::Profile::kPeriod, non_negative(header.interval_bytes));
        profile_.add_int64(pprof::Profile::kTimeNanos, non_negative(header.start_unix_ns));
        profile_.add_int64(pprof::Profile::kDurationNanos, non_negative(header.duration_ns));
        if (!header.default_type.empty()) {
            profile_.add_uint64(pprof::Profile::kDefaultSampleType, string_id(header.default_type));
        }
        for (const std::string& comment : header.comments)
            profile_.add_uint64(pprof::Profile::kComment, string_id(comment));
        add_mapping(header.program);
    }

    void add(const analysis::UsageRow& row) {
        const std::array all{non_negative(row.allocated.objects), non_negative(row.allocated.bytes),
                             non_negative(row.in_use.objects), non_negative(row.in_use.bytes)};
        std::span<const int64_t> values = all;
        if (types_ == PprofHeader::Types::kAllocated) values = values.first(2);
        if (types_ == PprofHeader::Types::kInUse) values = values.last(2);
        if (std::ranges::max(values) == 0) return;

        find_path(row.key);
        {
            pbf_builder<pprof::Sample> sample(profile_, pprof::Profile::kSample);
            sample.add_packed_uint64(pprof::Sample::kLocationId, path_.begin(), path_.end());
            sample.add_packed_int64(pprof::Sample::kValue, values.begin(), values.end());
        }
        flush();
    }

    void finish() {
        flush();
        gzip_.finish();
    }

private:
    void flush() {
        gzip_.write(buffer_);
        buffer_.clear();
    }

    /// Not while a nested message is open. pprof prints strings to a terminal as they are.
    uint64_t string_id(std::string_view text) {
        const auto [entry, is_new] = strings_.try_emplace(printable(text), strings_.size());
        if (is_new) profile_.add_string(pprof::Profile::kStringTable, entry->first);
        return entry->second;
    }

    void add_value_type(pprof::Profile field, std::string_view type, std::string_view unit) {
        const uint64_t type_id = string_id(type);
        const uint64_t unit_id = string_id(unit);
        pbf_builder<pprof::ValueType> value_type(profile_, field);
        value_type.add_uint64(pprof::ValueType::kType, type_id);
        value_type.add_uint64(pprof::ValueType::kUnit, unit_id);
    }

    /// It claims all symbols, so that no consumer looks for a binary.
    void add_mapping(std::string_view program) {
        const uint64_t name_id = string_id(program.substr(program.rfind('/') + 1));
        pbf_builder<pprof::Mapping> mapping(profile_, pprof::Profile::kMapping);
        mapping.add_uint64(pprof::Mapping::kId, kMappingId);
        mapping.add_uint64(pprof::Mapping::kMemoryLimit, kAddressLimit);
        mapping.add_uint64(pprof::Mapping::kFilename, name_id);
        using enum pprof::Mapping;
        for (const auto field : {kHasFunctions, kHasFilenames, kHasLineNumbers, kHasInlineFrames}) {
            mapping.add_bool(field, true);
        }
    }

    /// It has no system name, since pprof would "demangle" a name that equals it, and cut out <...> and (...).
    uint64_t function_id(std::string_view name, std::string_view file) {
        const std::pair ids{string_id(name), string_id(file)};
        const auto [entry, is_new] = functions_.try_emplace(ids, functions_.size() + 1);
        if (!is_new) return entry->second;
        pbf_builder<pprof::Function> function(profile_, pprof::Profile::kFunction);
        function.add_uint64(pprof::Function::kId, entry->second);
        function.add_uint64(pprof::Function::kName, ids.first);
        function.add_uint64(pprof::Function::kFilename, ids.second);
        return entry->second;
    }

    uint32_t location_id(const std::string& name, const std::string& file = "", uint32_t line_number = 0) {
        const uint64_t function = function_id(name, file);
        const auto [entry, is_new] = locations_.try_emplace({function, line_number}, locations_.size() + 1);
        if (!is_new) return entry->second;
        // Alloy tells samples apart by addresses alone. libstdc++'s hash has a fixed seed.
        const size_t hash = std::hash<std::string>()(name + '\n' + file + '\n' + std::to_string(line_number));
        pbf_builder<pprof::Location> location(profile_, pprof::Profile::kLocation);
        location.add_uint64(pprof::Location::kId, entry->second);
        location.add_uint64(pprof::Location::kMappingId, kMappingId);
        location.add_uint64(pprof::Location::kAddress, 1 + hash % (kAddressLimit - 1));
        pbf_builder<pprof::Line> line(location, pprof::Location::kLine);
        line.add_uint64(pprof::Line::kFunctionId, function);
        line.add_int64(pprof::Line::kLine, line_number);
        return entry->second;
    }

    uint32_t frame_location(events::FrameId id) {
        const events::Frame& frame = names_.frames[id];
        uint32_t& location = frame_locations_[id];
        if (location == 0) location = location_id(method_label(id, names_), source_path(frame, names_), frame.line);
        return location;
    }

    uint32_t class_location(events::TextId type) {
        if (class_locations_[type] == 0) class_locations_[type] = location_id(class_label(type, names_));
        return class_locations_[type];
    }

    /// Leaf first. The class is a frame and not a label, since servers make a series of each label's value.
    void find_path(analysis::RowKey key) {
        using Place = analysis::By::Place;
        path_.clear();
        if (by_.has_class) path_.push_back(class_location(key.type));
        if (const auto name = place_name(key.place, by_, names_)) path_.push_back(location_id(*name));
        if (by_.shows(Place::kSite)) path_.push_back(frame_location(key.place));
        if (!by_.shows(Place::kStack)) return;
        for (events::StackId stack = key.place; stack != 0; stack = names_.stacks[stack].caller) {
            path_.push_back(frame_location(names_.stacks[stack].frame));
        }
    }

    PprofHeader::Types types_;
    analysis::By by_;
    const analysis::Names& names_;
    Gzip gzip_;
    std::string buffer_;
    pbf_builder<pprof::Profile> profile_{buffer_};
    boost::unordered_flat_map<std::string, uint32_t> strings_;
    boost::unordered_flat_map<std::pair<uint32_t, uint32_t>, uint32_t> functions_;
    boost::unordered_flat_map<std::pair<uint32_t, uint32_t>, uint32_t> locations_;
    // By id, and 0 until first needed.
    std::vector<uint32_t> frame_locations_;
    std::vector<uint32_t> class_locations_;
    std::vector<uint32_t> path_;
};

}  // namespace

void encode_pprof(const PprofHeader& header, std::span<const analysis::UsageRow> rows, analysis::By by,
                  const analysis::Names& names, const Output& out) {
    PprofEncoder encoder(header, by, names, out);
    for (const analysis::UsageRow& row : rows) encoder.add(row);
    encoder.finish();
}

}  // namespace heapsnoop::render
