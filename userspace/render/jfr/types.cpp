// Names and units are the JDK's. A field that heapsnoop does not measure is left out unless a reader needs it, and
// async-profiler's converter reads fields by their position, whatever is declared here.
#include "render/jfr/types.h"

#include <fmt/core.h>

#include <map>
#include <optional>
#include <vector>

namespace heapsnoop::render::jfr {
namespace {

struct Unit {
    Type annotation;
    std::string_view value;
};

constexpr Unit kInstant{kTimestamp, "TICKS"};
constexpr Unit kEpochMs{kTimestamp, "MILLISECONDS_SINCE_EPOCH"};
constexpr Unit kSpan{kTimespan, "TICKS"};
constexpr Unit kAmount{kDataAmount, "BYTES"};
constexpr Unit kAddress{kMemoryAddress, ""};

struct Field {
    std::string_view name;
    Type type;
    std::string_view label;
    std::optional<Unit> unit;
    std::string_view description;
    bool is_array = false;

    /// Whether its value is the key of a constant.
    bool is_pooled() const { return type >= kSymbol && type != kStackFrame && type != kVirtualSpace; }
};

struct Declaration {
    Type type;
    std::string_view name;
    std::string_view label;
    std::vector<Field> fields;
    std::vector<std::string_view> category;

    bool is_annotation() const { return type >= kContentType && type < kSymbol; }
    bool is_unit() const { return type >= kTimestamp && type <= kMemoryAddress; }
    bool is_event() const { return type >= kJvmInformation; }
    /// Readers take such a type for its one field.
    bool is_simple() const { return type == kSymbol || type == kFrameType || type == kGcWhen; }
};

std::vector<Declaration> basic_types() {
    const Field value{"value", kString};
    return {
        {kBoolean, "boolean"},
        {kInt, "int"},
        {kLong, "long"},
        {kString, "java.lang.String"},
        {kContentType, "jdk.jfr.ContentType"},
        {kLabel, "jdk.jfr.Label", "", {value}},
        {kDescription, "jdk.jfr.Description", "", {value}},
        {kCategory, "jdk.jfr.Category", "", {{.name = "value", .type = kString, .is_array = true}}},
        {kTimestamp, "jdk.jfr.Timestamp", "", {value}},
        {kTimespan, "jdk.jfr.Timespan", "", {value}},
        {kDataAmount, "jdk.jfr.DataAmount", "", {value}},
        {kMemoryAddress, "jdk.jfr.MemoryAddress"},
    };
}

std::vector<Declaration> value_types() {
    const Field name{"name", kSymbol, "Name"};
    const Field type{"type", kClass, "Type"};
    const Field modifiers{"modifiers", kInt, "Access Modifiers"};
    const Field description{"description", kString, "Description"};
    return {
        {kSymbol, "jdk.types.Symbol", "Symbol", {{"string", kString, "String"}}},
        {kPackage, "jdk.types.Package", "Package", {name}},
        {kClassLoader, "jdk.types.ClassLoader", "Java Class Loader", {type, name}},
        {kClass,
         "java.lang.Class",
         "Java Class",
         {{"classLoader", kClassLoader, "Class Loader"}, name, {"package", kPackage, "Package"}, modifiers}},
        {kMethod,
         "jdk.types.Method",
         "Java Method",
         {type, name, {"descriptor", kSymbol, "Descriptor"}, modifiers, {"hidden", kBoolean, "Hidden"}}},
        {kFrameType, "jdk.types.FrameType", "Frame Type", {description}},
        {kStackFrame,
         "jdk.types.StackFrame",
         "Stack Frame",
         {{"method", kMethod, "Java Method"},
          {"lineNumber", kInt, "Line Number"},
          {"bytecodeIndex", kInt, "Bytecode Index"},
          {"type", kFrameType, "Frame Type"}}},
        {kStackTrace,
         "jdk.types.StackTrace",
         "Stack Trace",
         {{"truncated", kBoolean, "Truncated"},
          {.name = "frames", .type = kStackFrame, .label = "Stack Frames", .is_array = true}}},
        {kThread,
         "java.lang.Thread",
         "Thread",
         {{"osName", kString, "OS Thread Name"},
          {"osThreadId", kLong, "OS Thread Id", {}, "Not recorded: a serial number that tells threads apart"},
          {"javaName", kString, "Java Thread Name"},
          {"javaThreadId", kLong, "Java Thread Id"},
          {"virtual", kBoolean, "Virtual Thread"}}},
        {kOldObject,
         "jdk.types.OldObject",
         "Old Object",
         {{"address", kLong, "Serial Number", kAddress, "Tells objects apart; their addresses are not recorded"},
          type,
          description,
          {"referrer", kReference, "Referrer Object"}}},
        {kReference, "jdk.types.Reference", "Reference", {{"skip", kInt, "Skip Value"}}},
        {kGcRoot, "jdk.types.OldObjectGcRoot", "GC Root", {description}},
        {kGcWhen, "jdk.types.GCWhen", "GC When", {{"when", kString, "When"}}},
        {kVirtualSpace,
         "jdk.types.VirtualSpace",
         "Virtual Space",
         {{"start", kLong, "Start Address", kAddress},
          {"committedEnd", kLong, "Committed End Address", kAddress},
          {"committedSize", kLong, "Committed Size", kAmount},
          {"reservedEnd", kLong, "Reserved End Address", kAddress},
          {"reservedSize", kLong, "Reserved Size", kAmount}}},
    };
}

constexpr Field kStartTime{"startTime", kLong, "Start Time", kInstant};
constexpr Field kDuration{"duration", kLong, "Duration", kSpan};
constexpr std::string_view kJvmCategory = "Java Virtual Machine";

std::vector<Declaration> object_events() {
    const Field thread{"eventThread", kThread, "Event Thread"};
    const Field stack{"stackTrace", kStackTrace, "Stack Trace"};
    const Field object_class{"objectClass", kClass, "Object Class"};
    const Field born{"allocationTime", kLong, "Allocation Time", kInstant};
    const auto weight = [](std::string_view name) {
        return Field{name, kLong, "Sample Weight", kAmount, "The bytes that this sample stands for"};
    };
    return {
        {kAllocationSample,
         "jdk.ObjectAllocationSample",
         "Object Allocation Sample",
         {kStartTime, thread, stack, object_class, weight("weight")},
         {"Java Application"}},
        {kOldObjectSample,
         "jdk.OldObjectSample",
         "Old Object Sample",
         {kStartTime,
          kDuration,
          thread,
          stack,
          born,
          {"objectSize", kLong, "Object Size", kAmount},
          {"objectAge", kLong, "Object Age", kSpan},
          {"lastKnownHeapUsage", kLong, "Last Known Heap Usage", kAmount},
          {"object", kOldObject, "Object"},
          {"arrayElements", kInt, "Array Elements"},
          {"root", kGcRoot, "GC Root"},
          weight("weight"),
          {"confirmed",
           kBoolean,
           "Confirmed",
           {},
           "If not, it was promoted since it was examined, and may be garbage"}},
         {kJvmCategory, "Profiling"}},
        {kLiveObject,
         "profiler.LiveObject",
         "Live Object",
         {kStartTime, thread, stack, object_class, weight("allocationSize"), born},
         {"Java Application"}},
    };
}

std::vector<Declaration> jvm_events() {
    const Field gc_id{"gcId", kInt, "GC Identifier"};
    const Field name{"name", kString, "Name"};
    const std::vector<std::string_view> collector{kJvmCategory, "GC", "Collector"};
    return {
        {kJvmInformation,
         "jdk.JVMInformation",
         "JVM Information",
         {kStartTime,
          {"jvmName", kString, "JVM Name"},
          {"jvmVersion", kString, "JVM Version"},
          {"jvmArguments", kString, "JVM Command Line Arguments"},
          {"jvmFlags", kString, "JVM Settings File Arguments"},
          {"javaArguments", kString, "Java Application Arguments"},
          {"jvmStartTime", kLong, "JVM Start Time", kEpochMs},
          {"pid", kLong, "Process Identifier"}},
         {kJvmCategory}},
        {kGarbageCollection,
         "jdk.GarbageCollection",
         "Garbage Collection",
         {kStartTime,
          kDuration,
          gc_id,
          name,
          {"cause", kString, "Cause"},
          {"sumOfPauses", kLong, "Sum of Pauses", kSpan},
          {"longestPause", kLong, "Longest Pause", kSpan}},
         collector},
        {kYoungCollection,
         "jdk.YoungGarbageCollection",
         "Young Garbage Collection",
         {kStartTime, kDuration, gc_id},
         collector},
        {kOldCollection,
         "jdk.OldGarbageCollection",
         "Old Garbage Collection",
         {kStartTime, kDuration, gc_id},
         collector},
        {kPhasePause,
         "jdk.GCPhasePause",
         "GC Phase Pause",
         {kStartTime, kDuration, {"eventThread", kThread, "Event Thread"}, gc_id, name},
         {kJvmCategory, "GC", "Phases"}},
        {kHeapSummary,
         "jdk.GCHeapSummary",
         "Heap Summary",
         {kStartTime,
          gc_id,
          {"when", kGcWhen, "When"},
          {"heapSpace", kVirtualSpace, "Heap Space"},  // Mission Control's page of collections fails without it
          {"heapUsed", kLong, "Heap Used", kAmount}},
         {kJvmCategory, "GC", "Heap"}},
        {kHeapMemoryUsage,
         "jdk.GCHeapMemoryUsage",
         "GC Heap Memory Usage",
         {kStartTime,
          {"used", kLong, "Heap Used", kAmount},
          {"committed", kLong, "Heap Committed", kAmount},
          {"max", kLong, "Heap Max", kAmount}},
         {kJvmCategory, "Heap"}},
    };
}

/// The metadata is a tree of these, as in XML.
struct Element {
    std::string_view name;
    std::map<std::string, std::string> attributes;
    std::vector<Element> children;

    Element& annotate(Type type) { return children.emplace_back(Element{"annotation", {{"class", id_of(type)}}}); }
    void annotate_if_any(Type type, std::string_view value) {
        if (!value.empty()) annotate(type).attributes["value"] = value;
    }
    static std::string id_of(Type type) { return std::to_string(type); }
};

Element element_of(const Field& field) {
    Element element{"field", {{"name", std::string(field.name)}, {"class", Element::id_of(field.type)}}};
    if (field.is_pooled()) element.attributes["constantPool"] = "true";
    if (field.is_array) element.attributes["dimension"] = "1";
    element.annotate_if_any(kLabel, field.label);
    element.annotate_if_any(kDescription, field.description);
    if (!field.unit) return element;
    Element& unit = element.annotate(field.unit->annotation);
    if (!field.unit->value.empty()) unit.attributes["value"] = field.unit->value;
    return element;
}

Element element_of(const Declaration& type) {
    Element element{"class", {{"name", std::string(type.name)}, {"id", Element::id_of(type.type)}}};
    if (type.is_annotation()) element.attributes["superType"] = "java.lang.annotation.Annotation";
    if (type.is_simple()) element.attributes["simpleType"] = "true";
    if (type.is_unit()) element.annotate(kContentType);
    if (type.is_event()) {
        element.attributes["superType"] = "jdk.jfr.Event";
        Element& category = element.annotate(kCategory);
        for (size_t index = 0; index < type.category.size(); ++index)
            category.attributes[fmt::format("value-{}", index)] = type.category[index];
    }
    element.annotate_if_any(kLabel, type.label);
    for (const Field& field : type.fields) element.children.push_back(element_of(field));
    return element;
}

/// A table of strings, and then elements that refer to them by index.
class TreeEncoder {
public:
    Bytes encode(const Element& root) {
        add(root);
        return Bytes::of(indexes_.size(), strings_, tree_);
    }

private:
    size_t index_of(std::string_view text) {
        const auto [entry, is_new] = indexes_.try_emplace(text, indexes_.size());
        if (is_new) strings_.add(text);
        return entry->second;
    }

    void add(const Element& element) {
        tree_.add(index_of(element.name), element.attributes.size());
        for (const auto& [name, value] : element.attributes) {
            tree_.add(index_of(name));
            tree_.add(index_of(value));
        }
        tree_.add(element.children.size());
        for (const Element& child : element.children) add(child);
    }

    std::map<std::string_view, size_t> indexes_;
    Bytes strings_, tree_;
};

}  // namespace

Bytes metadata_event(int64_t utc_offset_ms) {
    Element metadata{"metadata"};
    for (const auto types : {basic_types, value_types, object_events, jvm_events}) {
        for (const Declaration& type : types()) metadata.children.push_back(element_of(type));
    }
    const Element region{"region", {{"locale", "en"}, {"gmtOffset", std::to_string(utc_offset_ms)}}};
    constexpr uint64_t kNoTime = 0, kVersion = 1;
    const Bytes rest =
        Bytes::of(kMetadata, kNoTime, kNoTime, kVersion, TreeEncoder().encode({"root", {}, {metadata, region}}));
    Bytes event;
    event.add_event_size(rest.size());
    event.add(rest);
    return event;
}

}  // namespace heapsnoop::render::jfr
