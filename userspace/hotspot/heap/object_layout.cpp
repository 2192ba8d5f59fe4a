#include "hotspot/heap/object_layout.h"

#include <bit>

namespace heapsnoop::hotspot {

ObjectLayout ObjectLayout::read(vmstructs::Lookup& in, const VmFlags& flags) {
    using enum vmstructs::Id;
    const auto compression = [&](bool is_on, vmstructs::Id base, vmstructs::Id shift) {
        return is_on ? Compression{true, in.value(base), in.value<uint32_t>(shift)} : Compression{};
    };
    const ObjectLayout layout{
        .references = compression(flags.boolean("UseCompressedOops").value_or(false), kOopBase, kOopShift),
        // The flag is gone where class pointers are always compressed.
        .classes = compression(flags.boolean("UseCompressedClassPointers").value_or(true), kKlassBase, kKlassShift),
        .has_compact_headers = flags.boolean("UseCompactObjectHeaders").value_or(false),
        .alignment_bytes = static_cast<uint32_t>(flags.number("ObjectAlignmentInBytes").value_or(8)),
        .mirror_class = in.value<uint32_t>(kMirrorKlass),
        .mirror_words = in.value<uint32_t>(kMirrorWords),
        .mirror_static_references = in.value<uint32_t>(kMirrorStatics),
    };
    in.require(layout.references.shift <= 8 && layout.classes.shift <= 16);
    in.require(layout.alignment_bytes >= 8 && layout.alignment_bytes <= 256 &&
               std::has_single_bit(layout.alignment_bytes));
    for (const uint32_t offset : {layout.mirror_class, layout.mirror_words, layout.mirror_static_references}) {
        in.require(offset >= layout.header_bytes() && offset <= 256);
    }
    return layout;
}

ClassLayout ClassLayout::read(vmstructs::Lookup& in, int major_version) {
    using enum vmstructs::Id;
    const auto offset = [&](vmstructs::Id id) { return static_cast<uint32_t>(in[id]); };
    const bool has_stream = in.prefers(kClassFieldStream, kClassFields);
    const auto flag = [&](vmstructs::Id id) { return has_stream ? 1U << in[id] % 32 : 0; };
    return {
        .major_version = major_version,
        .first_loader = in[kLoaderGraph],
        .loader_object = offset(kLoaderObject),
        .loader_holds_mirror = offset(kLoaderHoldsMirror),
        .loader_classes = offset(kLoaderClasses),
        .loader_next = offset(kLoaderNext),
        .next = offset(kClassNext),
        .name = offset(kClassName),
        .shape = offset(kClassShape),
        .mirror = offset(kClassMirror),
        .super = offset(kClassSuper),
        .vtable_words = offset(kClassVtableWords),
        .instance_class_bytes = offset(kClassBytes),
        .itable_words = offset(kClassItableWords),
        .oop_map_words = offset(kClassOopMapWords),
        .interfaces = offset(kClassInterfaces),
        .pool = offset(kClassPool),
        .pool_entries = offset(kPoolBytes),
        .fields = offset(has_stream ? kClassFieldStream : kClassFields),
        .has_field_stream = has_stream,
        .injected_flag = flag(kFieldInjected),
        .optional_value_flags = flag(kFieldInitialized) | flag(kFieldGeneric) | flag(kFieldContended),
        .vm_symbols = in[kVmSymbols],
        .symbol = {offset(kSymbolLength), offset(kSymbolBody)},
    };
}

}  // namespace heapsnoop::hotspot
