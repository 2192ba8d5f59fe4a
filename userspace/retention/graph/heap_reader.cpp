#include "retention/graph/heap_reader.h"

#include "hotspot/java_names.h"
#include "util/error.h"

namespace heapsnoop::retention {

HeapReader::HeapReader(Snapshot& snapshot)
    : snapshot_(snapshot),
      references_(snapshot),
      has_forwarding_marks_(snapshot.collector == events::Collector::kShenandoah ||
                            snapshot.collector == events::Collector::kGenerationalShenandoah) {
    for (const hotspot::LoaderData& loader : snapshot.classes.loaders) {
        for (const ClassIndex index : loader.classes) classes_.try_emplace(type(index).address, index);
    }
    mirror_ = boot_class("java.lang.Class");
    chunk_ = boot_class("jdk.internal.vm.StackChunk");
    string_ = boot_class("java.lang.String");
    const ClassIndex thread = boot_class("java.lang.Thread");
    if (mirror_ != kNoClass && string_ != kNoClass && thread != kNoClass) {
        thread_name_ = type(thread).offset_of("name");
        string_value_ = type(string_).offset_of("value");
        string_coder_ = type(string_).offset_of("coder");
    }
    if (chunk_ != kNoClass) chunk_words_ = type(chunk_).offset_of("size");
    // The fields and the oop maps come from different places, so they vouch for each other.
    if (thread_name_ == 0 || type(string_).references != std::vector{string_value_} ||
        std::ranges::count(type(thread).references, thread_name_) != 1 || (chunk_ != kNoClass && chunk_words_ == 0)) {
        throw Error("the JVM's classes are not as heapsnoop expects; take a heap dump with jcmd instead");
    }
}

ClassIndex HeapReader::class_at(Address klass) const {
    const auto found = classes_.find(klass);
    return found != classes_.end() ? found->second : kNoClass;
}

ClassIndex HeapReader::boot_class(std::string_view name) const {
    const hotspot::JavaClass* found = snapshot_.classes.boot_class(name);
    return found != nullptr ? static_cast<ClassIndex>(found - snapshot_.classes.classes.data()) : kNoClass;
}

std::vector<ClassIndex> HeapReader::ancestry(ClassIndex index) const {
    constexpr size_t kDeepest = 256;
    std::vector<ClassIndex> all;
    for (; index != kNoClass && all.size() < kDeepest; index = class_at(type(index).super)) all.push_back(index);
    return all;
}

uint64_t HeapReader::size_of(const Object& header) const {
    constexpr uint64_t kWord = sizeof(Address), kBitsInWord = 64;
    const hotspot::JavaClass& its = type(header.type);
    if (its.shape != hotspot::JavaClass::Shape::kInstance) {
        return its.fixed_bytes + (uint64_t{array_length(header)} << its.element_shift);
    }
    if (is_mirror(header.type)) {
        return std::max<uint64_t>(its.fixed_bytes, field<uint32_t>(header, snapshot_.layout.mirror_words) * kWord);
    }
    if (!is_stack_chunk(header.type)) return its.fixed_bytes;
    // The frames follow the fields, and then a bit for each place in them where a reference could be.
    const uint64_t stack_bytes = stack_words(header) * kWord;
    const uint64_t bits = stack_bytes / snapshot_.layout.reference_bytes();
    return its.fixed_bytes + stack_bytes + (bits + kBitsInWord - 1) / kBitsInWord * kWord;
}

Object HeapReader::parse(Address address, std::span<std::byte> rest) const {
    const hotspot::ObjectLayout& layout = snapshot_.layout;
    if (rest.size() < layout.header_bytes()) return {};
    Object object{address, rest.data(), 0, rest.size()};
    object.type = class_at(layout.class_in(field<uint64_t>(object, 0), field<uint64_t>(object, sizeof(uint64_t))));
    if (object.type == kNoClass) return {};
    object.bytes = (size_of(object) + layout.alignment_bytes - 1) & ~uint64_t{layout.alignment_bytes - 1};
    return object.bytes <= rest.size() && object.bytes / sizeof(Address) <= UINT32_MAX ? object : Object{};
}

Object HeapReader::object_at(Address address) const {
    const std::span<std::byte> rest = from(address);
    const Address moved = rest.empty() ? 0 : forwardee(rest.data());
    return moved != 0 ? parse(moved, from(moved)) : parse(address, rest);
}

ClassIndex HeapReader::mirrored_class(const Object& mirror) const {
    return class_at(field<Address>(mirror, snapshot_.layout.mirror_class));
}

Range HeapReader::static_references(const Object& mirror) const {
    const uint64_t start = type(mirror_).fixed_bytes;
    const uint64_t count = field<uint32_t>(mirror, snapshot_.layout.mirror_static_references);
    return {start, std::min(mirror.bytes, start + count * snapshot_.layout.reference_bytes())};
}

std::string HeapReader::thread_name(const Object& thread) const {
    constexpr uint64_t kLongestName = 256;
    const Object name = object_at(reference(thread, thread_name_));
    const Object array = name && name.type == string_ ? object_at(reference(name, string_value_)) : Object{};
    if (!array || type(array.type).shape != hotspot::JavaClass::Shape::kPrimitiveArray) return "?";
    const uint64_t step = field<uint8_t>(name, string_coder_) == 0 ? 1 : 2;  // Latin-1 or UTF-16
    std::u16string units;
    for (uint64_t at = 0; at + step <= array_length(array) && units.size() < kLongestName; at += step) {
        const uint64_t offset = type(array.type).fixed_bytes + at;
        units += step == 1 ? char16_t{field<uint8_t>(array, offset)} : field<char16_t>(array, offset);
    }
    return hotspot::from_utf16(units);
}

}  // namespace heapsnoop::retention
