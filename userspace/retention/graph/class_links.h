#pragma once

#include "retention/graph/object_graph.h"

namespace heapsnoop::retention {

/// What each class's objects refer to and under which names, and which objects keep classes loaded.
class ClassLinks {
public:
    struct Slot {
        uint32_t offset;
        LinkId link;
        Strength strength;
    };

    struct OfInstances {
        std::vector<Slot> slots;
        Address mirror = 0;  // 0 if the class is never unloaded
        LinkId to_mirror = Links::kElement;
        bool is_loader = false;
        uint32_t thread_local_key = 0;  // its offset, in an entry of a thread's map of ThreadLocals
    };

    /// A loader, or the mirror of a hidden class, and the handles that live as long as it does.
    struct Owner {
        Address address;
        const hotspot::LoaderData* data;
    };

    /// Both must outlive this. Fills in the graph's classes. Throws if the JDK's classes have no mirrors.
    ClassLinks(const HeapReader& heap, ObjectGraph& graph);

    const OfInstances& of_instances(ClassIndex type) {
        return instances_[type] ? *instances_[type] : *(instances_[type] = describe(type));
    }
    /// `type` is the class that the mirror stands for, or kNoClass.
    LinkId static_link(ClassIndex type, uint64_t offset);
    LinkId link(events::Via via, ClassIndex type, std::string member = "");
    uint32_t mirror_loader_offset() const { return mirror_loader_; }

    /// Those of the JDK's three loaders, which never unload a class.
    const std::vector<const hotspot::LoaderData*>& permanent_loaders() const { return permanent_; }
    const std::vector<Owner>& owners() const { return owners_; }
    /// Null unless the object is an owner.
    const hotspot::LoaderData* owned_by(Address object) const;
    /// 0 if the class is never unloaded.
    Address unloadable_mirror(ClassIndex type) const { return unloadable_mirrors_[type]; }
    /// Only until mirrors are marked.
    Object mirror_of(ClassIndex type) const;

private:
    Object held_by(Address handle) const;
    OfInstances describe(ClassIndex type);
    void add_referent(ClassIndex type, const std::vector<ClassIndex>& ancestry, OfInstances& description);

    const HeapReader& heap_;
    ObjectGraph& graph_;
    boost::unordered_flat_map<Address, uint64_t> handles_;
    std::vector<const hotspot::LoaderData*> permanent_;
    std::vector<Owner> owners_;
    boost::unordered_flat_map<Address, const hotspot::LoaderData*> owned_;
    std::vector<Address> unloadable_mirrors_;
    std::vector<bool> is_boot_;
    std::vector<std::optional<OfInstances>> instances_;
    uint32_t mirror_loader_ = 0;
};

}  // namespace heapsnoop::retention
