#include "hotspot/heap/java_class.h"

#include <bit>

#include "hotspot/compressed_stream.h"
#include "hotspot/java_names.h"
#include "hotspot/method.h"

namespace heapsnoop::hotspot {
namespace {

constexpr uint32_t kMaxInstanceBytes = 4 << 20;
constexpr uint32_t kMaxMetadataItems = 2 << 20;

/// One of HotSpot's Array<T>, whose address is at `pointer`.
template <typename T>
std::vector<T> metadata_array(const Memory& memory, Address pointer) {
    const Address array = memory.at(pointer);
    const auto length = memory.at<uint32_t>(array);
    return memory.array<T>(array + std::max(sizeof length, sizeof(T)), length <= kMaxMetadataItems ? length : 0);
}

struct RawField {
    uint32_t name_index, offset, access;
    bool is_injected;
};

/// Before JDK 21 a field is six shorts. One with a generic signature has a seventh, at the array's end.
std::vector<RawField> fields_from_array(const std::vector<uint16_t>& shorts) {
    constexpr uint16_t kInjected = 0x400, kGeneric = 0x800;
    std::vector<RawField> fields;
    for (size_t at = 0, end = shorts.size(); at + 6 <= end; at += 6) {
        const uint16_t access = shorts[at];
        if ((access & kGeneric) != 0) end--;
        fields.push_back({shorts[at + 1], (shorts[at + 4] | uint32_t{shorts[at + 5]} << 16) >> 2, access,
                          (access & kInjected) != 0});
    }
    return fields;
}

std::vector<RawField> fields_from_stream(const std::vector<uint8_t>& bytes, const ClassLayout& layout) {
    CompressedStream stream(bytes, layout.major_version);
    const uint64_t declared = stream.number();
    const uint64_t count = declared + stream.number();
    std::vector<RawField> fields;
    while (fields.size() < count && !stream.overran()) {
        RawField field{.name_index = stream.number()};
        stream.number();  // the signature
        field.offset = stream.number();
        field.access = stream.number();
        const uint32_t flags = stream.number();
        field.is_injected = (flags & layout.injected_flag) != 0;
        for (int values = std::popcount(flags & layout.optional_value_flags); values > 0; values--) stream.number();
        fields.push_back(field);
    }
    return fields;
}

std::vector<JavaClass::Field> read_fields(const Memory& memory, const ClassLayout& layout, Address klass) {
    constexpr uint32_t kStatic = 0x8;
    const Address pool = memory.at(klass + layout.pool) + layout.pool_entries;
    std::vector<JavaClass::Field> fields;
    for (const RawField& raw : layout.has_field_stream
                                   ? fields_from_stream(metadata_array<uint8_t>(memory, klass + layout.fields), layout)
                                   : fields_from_array(metadata_array<uint16_t>(memory, klass + layout.fields))) {
        const Address symbol = (raw.is_injected ? layout.vm_symbols : pool) + raw.name_index * sizeof(Address);
        fields.push_back({from_modified_utf8(read_symbol(memory, layout.symbol, symbol).value_or("?")), raw.offset,
                          (raw.access & kStatic) != 0});
    }
    return fields;
}

/// The oop map follows the class's vtable and itable.
bool read_oop_map(const Memory& memory, const ClassLayout& layout, const ObjectLayout& objects, JavaClass& type) {
    struct Block {
        uint32_t offset, count;
    };
    const auto words = [&](uint32_t offset) { return uint64_t{memory.at<uint32_t>(type.address + offset)}; };
    const Address start = type.address + layout.instance_class_bytes +
                          (words(layout.vtable_words) + words(layout.itable_words)) * sizeof(Address);
    const uint64_t count = words(layout.oop_map_words);
    if (count > type.fixed_bytes) return false;
    const auto blocks = memory.array<Block>(start, count);
    const uint64_t step = objects.reference_bytes();
    for (const auto [offset, references] : blocks) {
        if (offset < objects.header_bytes() || offset % step != 0 || offset + references * step > type.fixed_bytes ||
            (type.references.size() + references) * step > type.fixed_bytes) {
            return false;
        }
        for (uint32_t i = 0; i < references; i++) type.references.push_back(offset + i * step);
    }
    return blocks.size() == count;
}

/// An array's layout helper is a byte each of tag, header size, element type and the shift of an element's size.
bool take_array_shape(uint32_t helper, const ObjectLayout& objects, JavaClass& type) {
    constexpr uint8_t kBoolean = 4, kObject = 12;
    const uint8_t element = helper >> 8;
    type.fixed_bytes = helper >> 16 & 0xff;
    type.element_shift = helper & 0xff;
    type.shape = element == kObject  ? JavaClass::Shape::kReferenceArray
                 : element < kObject ? JavaClass::Shape::kPrimitiveArray
                                     : JavaClass::Shape::kFlatArray;
    return element >= kBoolean && type.element_shift <= 16 && type.fixed_bytes >= objects.header_bytes() + 4 &&
           (element != kObject || 1U << type.element_shift == objects.reference_bytes());
}

}  // namespace

std::optional<JavaClass> JavaClass::read(const Memory& memory, const ClassLayout& layout, const ObjectLayout& objects,
                                         Address address) {
    const auto name = read_symbol(memory, layout.symbol, address + layout.name);
    const auto helper = memory.at<int32_t>(address + layout.shape);
    // In JDK 19 to 22 the name of the collectors' filler array does not start as an array's does (JDK-8319548).
    if (!name || (name->starts_with('[') && helper >= 0)) return std::nullopt;
    JavaClass type{.address = address,
                   .name = helper < 0 ? type_name(*name) : class_name(*name),
                   .mirror_handle = memory.at(address + layout.mirror),
                   .super = memory.at(address + layout.super)};
    if (helper < 0) return take_array_shape(helper, objects, type) ? std::optional(type) : std::nullopt;

    type.fixed_bytes = helper & ~7;
    if (type.fixed_bytes < objects.header_bytes() || type.fixed_bytes > kMaxInstanceBytes) return std::nullopt;
    if (!read_oop_map(memory, layout, objects, type)) return std::nullopt;
    type.interfaces = metadata_array<Address>(memory, address + layout.interfaces);
    type.fields = read_fields(memory, layout, address);
    return type;
}

uint32_t JavaClass::offset_of(std::string_view field) const {
    for (const Field& declared : fields) {
        if (!declared.is_static && declared.name == field) return declared.offset;
    }
    return 0;
}

}  // namespace heapsnoop::hotspot
