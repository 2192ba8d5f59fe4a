#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "hotspot/heap/java_class.h"

namespace heapsnoop::hotspot {

/// A slot outside the heap that refers to an object, and what it held.
struct Handle {
    Address slot;
    uint64_t value;
};

/// HotSpot's ClassLoaderData. There is one for each class loader, and one for each hidden class that is unloaded on
/// its own. It lives for as long as that loader or that class's mirror does, and keeps its handles alive.
struct LoaderData {
    Address loader_handle = 0;  // 0 for the boot loader
    bool is_for_hidden_class = false;
    std::vector<uint32_t> classes;  // indexes of ClassGraph::classes, newest first
    std::vector<Handle> handles;

    bool is_boot() const { return loader_handle == 0 && !is_for_hidden_class; }
};

/// A JVM's classes and their loaders.
struct ClassGraph {
    std::vector<JavaClass> classes;   // some may belong to no loader any more
    std::vector<LoaderData> loaders;  // newest first

    /// Reads the loaders anew, and the classes that it does not have yet. So a call while the JVM runs leaves little
    /// for the one during a pause. Returns false if they make no sense, as can happen while the JVM runs.
    bool refresh(const Memory& memory, const ClassLayout& layout, const ObjectLayout& objects);

    /// Null if the boot loader has no such class.
    const JavaClass* boot_class(std::string_view name) const;

private:
    struct Known {
        uint32_t index;
        Address loader, name, next;
    };

    bool read_loaders(const Memory& memory, const ClassLayout& layout, const ObjectLayout& objects);
    bool read_classes(const Memory& memory, const ClassLayout& layout, const ObjectLayout& objects, Address loader);

    boost::unordered_flat_map<Address, Known> known_;
    uint64_t steps_left_ = 0;
};

}  // namespace heapsnoop::hotspot
