#pragma once

#include "retention/answers/summary.h"
#include "retention/graph/tracer.h"

namespace heapsnoop::retention {

/// A snapshot that is made by hand, with compressed references and class pointers. All classes are the boot loader's.
class FakeHeap {
public:
    static constexpr Address kStart = 0x10'0000, kStack = 0x7000'0000;
    static constexpr uint64_t kStackBytes = 256;

    explicit FakeHeap(uint64_t bytes = 4096) {
        snapshot.collector = events::Collector::kG1;
        snapshot.layout = {.references = {true, 0, 3},
                           .classes = {true},
                           .mirror_class = 16,
                           .mirror_words = 24,
                           .mirror_static_references = 28};
        snapshot.extent = {{{kStart, kStart + bytes}}, bytes};
        snapshot.heap.lay_out(snapshot.extent.ranges);
        snapshot.outside.lay_out({{kStack, kStack + kStackBytes}});
        snapshot.classes.loaders.emplace_back();

        define({.name = "java.lang.Class",
                .fixed_bytes = kMirrorBytes,
                .fields = {{"classLoader", 12}},
                .references = {12}});
        const ClassIndex root = add_class("java.lang.Object", {});
        define({.name = "java.lang.String",
                .fixed_bytes = 24,
                .fields = {{"value", 12}, {"coder", 16}},
                .references = {12}});
        thread_class_ = add_class("java.lang.Thread", {"name"});
        const ClassIndex reference = define({.name = "java.lang.ref.Reference",
                                             .fixed_bytes = 24,
                                             .super = address_of(root),
                                             .fields = {{"referent", 12}, {"discovered", 16}}});
        soft = define({.name = "java.lang.ref.SoftReference", .fixed_bytes = 24, .super = address_of(reference)});
        weak = define({.name = "java.lang.ref.WeakReference", .fixed_bytes = 24, .super = address_of(reference)});
        array = define({.name = "java.lang.Object[]",
                        .shape = hotspot::JavaClass::Shape::kReferenceArray,
                        .fixed_bytes = 16,
                        .element_shift = 2});
        chunk = define({.name = "jdk.internal.vm.StackChunk",
                        .fixed_bytes = 24,
                        .fields = {{"size", 12}, {"sp", 16}, {"flags", 20}}});
        pair = add_class("Pair", {"left", "right"});
    }

    ClassIndex add_class(std::string name, const std::vector<std::string>& references) {
        hotspot::JavaClass type{.name = std::move(name)};
        for (const std::string& field : references) {
            type.references.push_back(12 + 4 * type.references.size());
            type.fields.push_back({field, type.references.back()});
        }
        type.fixed_bytes = (12 + 4 * references.size() + 7) / 8 * 8;
        return define(std::move(type));
    }

    /// Its references follow its header, or an array's length.
    Address make(ClassIndex type, const std::vector<Address>& references = {}) {
        const hotspot::JavaClass& its = snapshot.classes.classes[type];
        const Address object = allocate(type, its.fixed_bytes + (type == array ? 4 * references.size() : 0));
        if (type == array) put<uint32_t>(object + 12, references.size());
        for (size_t i = 0; i < references.size(); i++) set(object + (type == array ? 16 : 12) + 4 * i, references[i]);
        return object;
    }

    void set(Address field, Address object) { put<uint32_t>(field, object >> 3); }

    template <typename T>
    void put(Address address, T value) {
        const auto place = address >= kStack ? snapshot.outside.from(address) : snapshot.heap.from(address);
        std::memcpy(place.data(), &value, sizeof value);
    }

    /// As the static field `field` of a new class.
    void hold_statically(const std::string& field, Address object) {
        define({.name = "Roots", .fixed_bytes = 16, .fields = {{field, kMirrorBytes, true}}});
        set(snapshot.classes.loaders[0].handles.back().value + kMirrorBytes, object);
    }

    /// The one thread, which waits, has these words on its stack.
    void hold_on_stack(const std::vector<uint64_t>& words) {
        for (size_t i = 0; i < words.size(); i++) put(kStack + 16 + 8 * i, words[i]);
        const Range stack{kStack, kStack + kStackBytes};
        snapshot.threads = {{{.object = make(thread_class_), .stack = stack, .anchor = {kStack + 16}}, {}, {}, stack}};
    }

    Snapshot snapshot;
    ClassIndex soft, weak, array, chunk, pair;

private:
    static constexpr uint32_t kMirrorBytes = 32;

    static Address address_of(ClassIndex type) { return 0x100 + type; }

    Address allocate(ClassIndex type, uint64_t bytes) {
        put<uint32_t>(top_ + 8, address_of(type));
        return std::exchange(top_, top_ + (bytes + 7) / 8 * 8);
    }

    /// Its mirror has room for one static field.
    ClassIndex define(hotspot::JavaClass type) {
        const ClassIndex index = snapshot.classes.classes.size();
        const Address mirror = allocate(0, kMirrorBytes + 8);
        type.address = type.mirror_handle = address_of(index);
        put(mirror + 16, type.address);
        put<uint32_t>(mirror + 24, kMirrorBytes / 8 + 1);
        put<uint32_t>(mirror + 28, 1);
        snapshot.classes.loaders[0].handles.push_back({type.mirror_handle, mirror});
        snapshot.classes.loaders[0].classes.push_back(index);
        snapshot.classes.classes.push_back(std::move(type));
        return index;
    }

    Address top_ = kStart;
    ClassIndex thread_class_;
};

}  // namespace heapsnoop::retention
