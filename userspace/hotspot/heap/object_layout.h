// How a JVM lays out its objects, and the classes that describe them.
#pragma once

#include "hotspot/code_layout.h"
#include "hotspot/vm_flags.h"

namespace heapsnoop::hotspot {

/// A pointer that is stored as 32 bits.
struct Compression {
    bool is_on = false;
    Address base = 0;
    uint32_t shift = 0;

    Address widen(uint32_t narrow) const { return base + (uint64_t{narrow} << shift); }
};

struct ObjectLayout {
    Compression references, classes;
    bool has_compact_headers = false;
    uint32_t alignment_bytes = 8;
    /// Offsets in a mirror, which is the java.lang.Class object of a class and holds its static fields.
    uint32_t mirror_class = 0, mirror_words = 0, mirror_static_references = 0;

    uint32_t reference_bytes() const { return references.is_on ? 4 : 8; }
    uint32_t header_bytes() const { return has_compact_headers ? 8 : classes.is_on ? 12 : 16; }

    /// The address of the class of an object that starts with these two words.
    Address class_in(uint64_t mark, uint64_t second) const {
        constexpr int kCompactClassShift = 42;
        if (has_compact_headers) return classes.widen(mark >> kCompactClassShift);
        return classes.is_on ? classes.widen(static_cast<uint32_t>(second)) : second;
    }

    static ObjectLayout read(vmstructs::Lookup& in, const VmFlags& flags);
};

/// Offsets in ClassLoaderData, Klass and InstanceKlass.
struct ClassLayout {
    int major_version;
    Address first_loader;
    uint32_t loader_object, loader_holds_mirror, loader_classes, loader_next;
    uint32_t next, name, shape, mirror, super, vtable_words;
    uint32_t instance_class_bytes, itable_words, oop_map_words, interfaces, pool, pool_entries, fields;
    bool has_field_stream;                         // from JDK 21 on
    uint32_t injected_flag, optional_value_flags;  // in that stream
    Address vm_symbols;                            // the names of the fields that HotSpot injects
    SymbolLayout symbol;

    static ClassLayout read(vmstructs::Lookup& in, int major_version);
};

}  // namespace heapsnoop::hotspot
