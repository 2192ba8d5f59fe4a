#include "hotspot/heap/class_graph.h"

#include <array>

namespace heapsnoop::hotspot {
namespace {

/// Bounds the loaders, classes, fields and handles of one refresh, whose lists may have no end.
constexpr uint64_t kMaxClassGraphSteps = 64 << 20;

/// Not exported. ClassLoaderData has the head of a list of these just before its classes.
struct HandleChunk {
    std::array<uint64_t, 32> values;
    uint32_t count;
    Address next;
};

bool spend(uint64_t& steps_left, uint64_t steps) {
    steps_left -= std::min(steps, steps_left);
    return steps_left != 0;
}

bool read_handles(const Memory& memory, Address first, uint64_t& steps_left, std::vector<Handle>& handles) {
    for (Address address = first; address != 0;) {
        const auto chunk = memory.get<HandleChunk>(address);
        if (!chunk || chunk->count > chunk->values.size() || !spend(steps_left, chunk->values.size())) return false;
        for (uint32_t i = 0; i < chunk->count; i++)
            handles.push_back({address + i * sizeof(Address), chunk->values[i]});
        address = chunk->next;
    }
    return true;
}

}  // namespace

bool ClassGraph::refresh(const Memory& memory, const ClassLayout& layout, const ObjectLayout& objects) {
    if (!classes.empty() && read_loaders(memory, layout, objects)) return true;
    // A redefinition can free a class from the middle of a list, and a new one can take its place.
    classes.clear();
    known_.clear();
    return read_loaders(memory, layout, objects);
}

bool ClassGraph::read_loaders(const Memory& memory, const ClassLayout& layout, const ObjectLayout& objects) {
    loaders.clear();
    steps_left_ = kMaxClassGraphSteps;
    for (Address at = memory.at(layout.first_loader); at != 0; at = memory.at(at + layout.loader_next)) {
        const auto holds_mirror = memory.get<uint8_t>(at + layout.loader_holds_mirror);
        if (!holds_mirror || *holds_mirror > 1 || !spend(steps_left_, 32)) return false;
        loaders.push_back({memory.at(at + layout.loader_object), *holds_mirror == 1});
        const Address chunks = memory.at(at + layout.loader_classes - sizeof(Address));
        if (!read_handles(memory, chunks, steps_left_, loaders.back().handles)) return false;
        if (!read_classes(memory, layout, objects, at)) return false;
    }
    return !loaders.empty() && loaders.back().is_boot();
}

bool ClassGraph::read_classes(const Memory& memory, const ClassLayout& layout, const ObjectLayout& objects,
                              Address loader) {
    // New classes join the front of the list. Behind one that is known, all that are known are as they were.
    bool is_behind_known = false;
    for (Address klass = memory.at(loader + layout.loader_classes); klass != 0;) {
        if (!spend(steps_left_, 16)) return false;
        auto known = known_.find(klass);
        if (known != known_.end() && known->second.loader == loader &&
            (is_behind_known || known->second.name == memory.at(klass + layout.name))) {
            is_behind_known = true;
        } else if (memory.at(klass + layout.mirror) == 0) {  // It is still being defined, and has no instances.
            klass = memory.at(klass + layout.next);
            continue;
        } else if (auto type = JavaClass::read(memory, layout, objects, klass)) {
            if (!spend(steps_left_, type->fields.size() * 4 + type->references.size() + type->interfaces.size())) {
                return false;
            }
            const Known entry{static_cast<uint32_t>(classes.size()), loader, memory.at(klass + layout.name),
                              memory.at(klass + layout.next)};
            known = known_.insert_or_assign(klass, entry).first;
            classes.push_back(std::move(*type));
        } else {
            return false;
        }
        loaders.back().classes.push_back(known->second.index);
        klass = known->second.next;
    }
    return true;
}

const JavaClass* ClassGraph::boot_class(std::string_view name) const {
    if (loaders.empty() || !loaders.back().is_boot()) return nullptr;
    for (const uint32_t index : loaders.back().classes) {
        if (classes[index].name == name) return &classes[index];
    }
    return nullptr;
}

}  // namespace heapsnoop::hotspot
