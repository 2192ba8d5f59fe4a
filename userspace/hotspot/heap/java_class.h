#pragma once

#include "hotspot/heap/object_layout.h"

namespace heapsnoop::hotspot {

/// A copy of what it takes to read the instances of one of HotSpot's Klasses.
struct JavaClass {
    enum class Shape : uint8_t { kInstance, kReferenceArray, kPrimitiveArray, kFlatArray };

    struct Field {
        std::string name;
        uint32_t offset;
        bool is_static;
    };

    Address address = 0;
    std::string name;  // "java.util.HashMap$Node", "byte[]"
    Shape shape = Shape::kInstance;
    uint32_t fixed_bytes = 0;  // an instance, or the header of an array
    uint32_t element_shift = 0;
    Address mirror_handle = 0;
    Address super = 0;
    std::vector<Address> interfaces;   // the inherited ones too
    std::vector<Field> fields;         // that it declares
    std::vector<uint32_t> references;  // the offsets that the collector follows; a Reference's referent is not one

    /// Empty if it makes no sense.
    static std::optional<JavaClass> read(const Memory& memory, const ClassLayout& layout, const ObjectLayout& objects,
                                         Address address);

    /// Of an instance field that it declares, or 0.
    uint32_t offset_of(std::string_view field) const;
};

}  // namespace heapsnoop::hotspot
