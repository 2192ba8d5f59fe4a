#include "retention/graph/class_links.h"

#include "util/error.h"

namespace heapsnoop::retention {
namespace {

using events::Via;

struct ReferenceKind {
    std::string_view name;
    Via via;
    Strength strength;
};

constexpr ReferenceKind kReferenceKinds[] = {
    {"java.lang.ref.SoftReference", Via::kSoft, Strength::kSoft},
    {"java.lang.ref.WeakReference", Via::kWeak, Strength::kWeak},
    {"java.lang.ref.FinalReference", Via::kFinal, Strength::kFinal},
    {"java.lang.ref.PhantomReference", Via::kPhantom, Strength::kPhantom},
};

std::string field_at(const hotspot::JavaClass& type, uint64_t offset, bool is_static) {
    for (const hotspot::JavaClass::Field& field : type.fields) {
        if (field.offset == offset && field.is_static == is_static) return field.name;
    }
    return "";
}

}  // namespace

ClassLinks::ClassLinks(const HeapReader& heap, ObjectGraph& graph) : heap_(heap), graph_(graph) {
    const hotspot::ClassGraph& all = heap.snapshot().classes;
    boost::unordered_flat_map<std::string_view, ClassIndex, std::hash<std::string_view>> namesakes;
    for (const hotspot::JavaClass& type : all.classes) {
        const ClassIndex namesake = namesakes.try_emplace(type.name, graph.classes.size()).first->second;
        graph.classes.push_back({type.name, namesake, false});
    }
    instances_.resize(all.classes.size());
    unloadable_mirrors_.resize(all.classes.size());
    is_boot_.resize(all.classes.size());
    mirror_loader_ = all.boot_class("java.lang.Class")->offset_of("classLoader");

    for (const hotspot::LoaderData& loader : all.loaders) {
        for (const auto [slot, value] : loader.handles) handles_[slot] = value;
    }
    const ClassIndex platform = heap.boot_class("jdk.internal.loader.ClassLoaders$PlatformClassLoader");
    const ClassIndex app = heap.boot_class("jdk.internal.loader.ClassLoaders$AppClassLoader");
    for (const hotspot::LoaderData& loader : all.loaders) {
        const Object object = held_by(loader.loader_handle);
        const bool is_jdks = loader.loader_handle == 0 || (object && object.type == platform);
        const bool is_permanent = !loader.is_for_hidden_class && (is_jdks || (object && object.type == app));
        Object owner = object;
        for (const ClassIndex type : loader.classes) {
            const Object mirror = mirror_of(type);
            graph.classes[type].is_of_jdk = is_jdks;
            is_boot_[type] = loader.is_boot();
            if (!is_permanent) unloadable_mirrors_[type] = mirror.address;
            if (loader.is_for_hidden_class) owner = mirror;  // The oldest is the class itself.
        }
        // A class whose definition has just failed has none.
        const auto has_mirror = [&](ClassIndex type) { return static_cast<bool>(mirror_of(type)); };
        if (loader.is_boot() && 2 * std::ranges::count_if(loader.classes, has_mirror) < std::ssize(loader.classes)) {
            throw Error("the JVM's classes are not as heapsnoop expects; take a heap dump with jcmd instead");
        }
        if (is_permanent) {
            permanent_.push_back(&loader);
        } else if (owner) {
            owners_.push_back({owner.address, &loader});
            owned_[owner.address] = &loader;
        }
    }
}

Object ClassLinks::held_by(Address handle) const {
    const auto found = handles_.find(handle);
    return found != handles_.end() ? heap_.object_at(heap_.references().in_handle(found->second)) : Object{};
}

Object ClassLinks::mirror_of(ClassIndex type) const {
    const Object mirror = held_by(heap_.type(type).mirror_handle);
    return mirror && heap_.is_mirror(mirror.type) ? mirror : Object{};
}

const hotspot::LoaderData* ClassLinks::owned_by(Address object) const {
    const auto found = owned_.find(object);
    return found != owned_.end() ? found->second : nullptr;
}

LinkId ClassLinks::link(Via via, ClassIndex type, std::string member) {
    if (type == HeapReader::kNoClass) return graph_.links.intern({via, "?", std::move(member)});
    return graph_.links.intern({via, graph_.classes[type].name, std::move(member)}, graph_.classes[type].is_of_jdk);
}

LinkId ClassLinks::static_link(ClassIndex type, uint64_t offset) {
    const std::string name = type != HeapReader::kNoClass ? field_at(heap_.type(type), offset, true) : "";
    return link(Via::kStatic, type, name.empty() ? "?" : name);
}

void ClassLinks::add_referent(ClassIndex type, const std::vector<ClassIndex>& ancestry, OfInstances& description) {
    // Object is the last, and Reference the one before.
    if (ancestry.size() < 3 || !is_boot_[ancestry.end()[-3]]) return;
    const hotspot::JavaClass& reference = heap_.type(ancestry.end()[-2]);
    const auto* kind = std::ranges::find(kReferenceKinds, heap_.type(ancestry.end()[-3]).name, &ReferenceKind::name);
    if (kind == std::end(kReferenceKinds)) return;
    description.slots.push_back({reference.offset_of("referent"), link(kind->via, type, "referent"), kind->strength});
    // The collector strings references together through this, for its own work and for the reference handler's.
    description.slots.push_back(
        {reference.offset_of("discovered"), link(Via::kField, type, "discovered"), Strength::kJvm});
    if (is_boot_[type] && heap_.type(type).name == "java.lang.ThreadLocal$ThreadLocalMap$Entry") {
        description.thread_local_key = reference.offset_of("referent");
    }
}

ClassLinks::OfInstances ClassLinks::describe(ClassIndex type) {
    OfInstances description{.mirror = unloadable_mirrors_[type]};
    if (description.mirror != 0) description.to_mirror = link(Via::kClassOf, type);
    const std::vector<ClassIndex> ancestry = heap_.ancestry(type);
    boost::unordered_flat_map<uint32_t, const std::string*> names;
    for (const ClassIndex ancestor : ancestry) {
        description.is_loader |= is_boot_[ancestor] && heap_.type(ancestor).name == "java.lang.ClassLoader";
        for (const hotspot::JavaClass::Field& field : heap_.type(ancestor).fields) {
            if (!field.is_static) names.try_emplace(field.offset, &field.name);
        }
    }
    for (const uint32_t offset : heap_.type(type).references) {
        const auto name = names.find(offset);
        description.slots.push_back(
            {offset, link(Via::kField, type, name != names.end() ? *name->second : "?"), Strength::kStrong});
    }
    add_referent(type, ancestry, description);
    return description;
}

}  // namespace heapsnoop::retention
