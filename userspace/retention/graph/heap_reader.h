#pragma once

#include "retention/graph/references.h"

namespace heapsnoop::retention {

using ClassIndex = uint32_t;  // of Snapshot::classes

/// An object in a snapshot. All of its bytes lie inside the copy.
struct Object {
    Address address = 0;
    std::byte* data = nullptr;
    ClassIndex type = 0;
    uint64_t bytes = 0;

    explicit operator bool() const { return data != nullptr; }
};

/// Reads the objects of a snapshot, and trusts none of them.
class HeapReader {
public:
    static constexpr ClassIndex kNoClass = UINT32_MAX;

    /// The snapshot must outlive this. Throws unless the JDK's basic classes are as it expects.
    explicit HeapReader(Snapshot& snapshot);

    const Snapshot& snapshot() const { return snapshot_; }
    const References& references() const { return references_; }
    const hotspot::JavaClass& type(ClassIndex index) const { return snapshot_.classes.classes[index]; }
    ClassIndex class_at(Address klass) const;
    /// Of the boot loader, or kNoClass.
    ClassIndex boot_class(std::string_view name) const;
    /// The class and its superclasses, nearest first.
    std::vector<ClassIndex> ancestry(ClassIndex index) const;

    /// From `address` to the end of its range, if an object can start there.
    std::span<std::byte> from(Address address) const {
        return address % snapshot_.layout.alignment_bytes == 0 ? snapshot_.heap.from(address) : std::span<std::byte>();
    }
    /// Whether a collector has copied the object that starts there.
    static bool is_forwarded(const std::byte* start) { return (load<uint64_t>(start) & 3) == 3; }
    /// Where Shenandoah has copied it to, or 0. The other collectors leave no reference to an old copy.
    Address forwardee(const std::byte* start) const {
        return has_forwarding_marks_ && is_forwarded(start) ? load<uint64_t>(start) - 3 : 0;
    }
    /// Empty unless the header has a known class, and the object fits.
    Object parse(Address address, std::span<std::byte> rest) const;
    /// Both of the above.
    Object object_at(Address address) const;

    /// 0 past the object's end.
    template <typename T>
    static T field(const Object& object, uint64_t offset) {
        return offset + sizeof(T) <= object.bytes ? load<T>(object.data + offset) : T{};
    }
    Address reference(const Object& object, uint64_t offset) const {
        const bool fits = offset != 0 && offset + snapshot_.layout.reference_bytes() <= object.bytes;
        return fits ? references_.in_field(object.data + offset) : 0;
    }
    uint32_t array_length(const Object& array) const { return field<uint32_t>(array, snapshot_.layout.header_bytes()); }

    bool is_mirror(ClassIndex index) const { return index == mirror_; }
    bool is_stack_chunk(ClassIndex index) const { return index == chunk_; }
    /// The class that a mirror stands for. That of a primitive type has none.
    ClassIndex mirrored_class(const Object& mirror) const;
    /// The offsets of a mirror's static fields that are references.
    Range static_references(const Object& mirror) const;
    uint64_t stack_words(const Object& chunk) const { return field<uint32_t>(chunk, chunk_words_); }

    /// Of a java.lang.Thread.
    std::string thread_name(const Object& thread) const;

private:
    uint64_t size_of(const Object& header) const;

    const Snapshot& snapshot_;
    References references_;
    bool has_forwarding_marks_;
    boost::unordered_flat_map<Address, ClassIndex> classes_;
    ClassIndex mirror_ = kNoClass, chunk_ = kNoClass, string_ = kNoClass;
    uint32_t chunk_words_ = 0, thread_name_ = 0, string_value_ = 0, string_coder_ = 0;
};

}  // namespace heapsnoop::retention
