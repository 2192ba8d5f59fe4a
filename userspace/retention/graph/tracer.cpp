#include "retention/graph/tracer.h"

#include "analysis/rows/thread_pools.h"
#include "util/error.h"

namespace heapsnoop::retention {

using events::Via;

Tracer::Tracer(const HeapReader& heap, hotspot::FrameWalker* walker, ObjectGraph& graph)
    : heap_(heap),
      graph_(graph),
      classes_(heap, graph),
      locals_(heap, graph.links, walker),
      marks_(heap.snapshot().heap),
      words_left_(2 * heap.snapshot().heap.bytes() / sizeof(Address)) {
    for (const StoppedThread& thread : heap.snapshot().threads) unused_tlabs_.push_back(thread.unused_tlab);
    std::ranges::sort(unused_tlabs_, {}, &Range::end);
    graph.used_bytes = heap.snapshot().extent.used_bytes;
    // Growing would need the old nodes and the new ones at once.
    graph.nodes.reserve(heap.snapshot().heap.bytes() / (2 * sizeof(Address)) + (1 << 16));
    graph.nodes.push_back({ObjectGraph::kTop, Links::kElement, HeapReader::kNoClass, 0});
}

bool Tracer::trace() {
    // Names and stacks are read first, while the headers are whole and the code cache is as it was.
    const std::vector<StoppedThread>& stopped = heap_.snapshot().threads;
    std::vector<Object> threads;
    std::vector<std::string> names;
    for (const StoppedThread& thread : stopped) {
        threads.push_back(heap_.object_at(heap_.references().in_handle(thread.object)));
        names.push_back(heap_.thread_name(threads.back()));
    }
    names = analysis::pool_names(names);
    std::vector<std::vector<Local>> locals(stopped.size());
    for (size_t i = 0; i < stopped.size(); i++) locals_.add_of_thread(stopped[i], names[i], locals[i]);

    add_strong_roots(threads, names);
    if (is_torn_) return false;
    add_jvm_roots();
    add_locals(locals);
    add_referents(Strength::kSoft, Via::kSoft);
    add_referents(Strength::kWeak, Via::kWeak);
    add_referents(Strength::kFinal, Via::kFinal);
    add_referents(Strength::kPhantom, Via::kPhantom);

    name_thread_locals();
    for (const auto [address, data] : classes_.owners()) {
        const NodeId node = node_at(address);
        if (node == ObjectGraph::kTop || data->is_for_hidden_class) continue;
        ObjectGraph::Loader& loader = graph_.loaders.emplace_back(ObjectGraph::Loader{node, data->classes});
        for (const ClassIndex type : data->classes) loader.mirrors.push_back(node_at(classes_.unloadable_mirror(type)));
    }
    return true;
}

std::span<std::byte> Tracer::locate(Address& address) const {
    const std::span<std::byte> rest = heap_.from(address);
    if (rest.empty() || marks_.node_at(rest.data()) != ObjectGraph::kTop) return rest;
    const Address moved = heap_.forwardee(rest.data());
    return moved != 0 ? heap_.from(address = moved) : rest;
}

NodeId Tracer::node_at(Address address) const {
    const std::span<std::byte> rest = locate(address);
    return rest.empty() ? ObjectGraph::kTop : marks_.node_at(rest.data());
}

NodeId Tracer::add_node(const Node& node) {
    if (graph_.nodes.size() + graph_.other_edges.size() >= UINT32_MAX) {
        throw Error("the heap has over 4 billion references, which is the most that can be searched; take a heap dump");
    }
    // Objects that overlap could otherwise be scanned over and over.
    if (node.words > words_left_) throw Error("the heap's objects overlap; take a heap dump with jcmd instead");
    words_left_ -= node.words;
    graph_.nodes.push_back(node);
    return graph_.nodes.size() - 1;
}

/// Roots of one name are one node.
NodeId Tracer::root(LinkId link) {
    const auto [place, is_new] = roots_.try_emplace(link);
    if (is_new) place->second = add_node({ObjectGraph::kTop, link, HeapReader::kNoClass, 0});
    return place->second;
}

void Tracer::begin(Strength strength) {
    strength_ = strength;
    graph_.first_nodes[static_cast<size_t>(strength)] = first_open_ = graph_.nodes.size();
}

void Tracer::add_strong_roots(const std::vector<Object>& threads, const std::vector<std::string>& names) {
    std::vector<Reference> statics;
    std::vector<Address> mirrors;
    for (const hotspot::LoaderData* loader : classes_.permanent_loaders()) {
        for (const ClassIndex type : loader->classes) {
            const Object mirror = classes_.mirror_of(type);
            if (!mirror) continue;
            mirrors.push_back(mirror.address);
            const Range fields = heap_.static_references(mirror);
            for (uint64_t at = fields.start; at < fields.end; at += heap_.snapshot().layout.reference_bytes()) {
                if (const Address to = heap_.reference(mirror, at)) {
                    statics.push_back({root(classes_.static_link(type, at)), Links::kElement, to});
                }
            }
        }
    }
    // A running thread and a class that is never unloaded are their own roots, whatever else refers to them.
    for (size_t i = 0; i < threads.size(); i++) {
        if (threads[i])
            follow({root(graph_.links.intern({Via::kThread, "", "", names[i]})), Links::kElement, threads[i].address});
    }
    const NodeId loaded = root(graph_.links.intern({Via::kLoadedClass}));
    for (const Address mirror : mirrors) follow({loaded, Links::kElement, mirror});
    first_open_ = graph_.nodes.size();
    last_pinned_ = first_open_ - 1;

    for (const Reference& reference : statics) follow(reference);
    const NodeId jni = root(graph_.links.intern({Via::kJniGlobal}));
    for (const uint64_t value : heap_.snapshot().jni_globals) {
        refer({jni, Links::kElement, heap_.references().in_handle(value)});
    }
    drain();
}

void Tracer::add_jvm_roots() {
    begin(Strength::kJvm);
    const NodeId jvm = root(graph_.links.intern({Via::kJvm}));
    const auto add = [&](uint64_t value) { refer({jvm, Links::kElement, heap_.references().in_handle(value)}); };
    for (const hotspot::LoaderData* loader : classes_.permanent_loaders()) {
        for (const hotspot::Handle& handle : loader->handles) add(handle.value);
    }
    std::ranges::for_each(heap_.snapshot().jvm_globals, add);
    for (const Reference& reference : std::exchange(weaker_[static_cast<size_t>(Strength::kJvm)], {})) refer(reference);
    drain();
}

/// A frame holds only what the frames outside it do not, since it has mostly been passed that by them. `chunk` has the
/// frames, unless it is ObjectGraph::kTop.
void Tracer::add_stack(NodeId chunk, const std::vector<Local>& locals) {
    outer_frames_.start = graph_.nodes.size();
    LinkId frame = Links::kElement;
    for (const Local& local : locals) {
        if (local.link != frame) outer_frames_.end = graph_.nodes.size();
        frame = local.link;
        if (!is_new_object(local)) continue;
        follow(chunk != ObjectGraph::kTop ? Reference{chunk, local.link, local.address}
                                          : Reference{root(local.link), Links::kElement, local.address});
        drain();
    }
    outer_frames_ = {};
}

void Tracer::add_locals(const std::vector<std::vector<Local>>& of_threads) {
    begin(Strength::kLocal);
    for (const std::vector<Local>& locals : of_threads) add_stack(ObjectGraph::kTop, locals);
    std::vector<Local> locals;
    for (; !chunks_.empty(); chunks_.pop_front()) {
        locals.clear();
        locals_.add_of_chunk(marked_object(chunks_.front()), locals);
        add_stack(node_at(chunks_.front()), locals);
    }
}

void Tracer::add_referents(Strength strength, Via via) {
    begin(strength);
    for (auto& references = weaker_[static_cast<size_t>(strength)]; !references.empty(); references.pop_front()) {
        const auto [from, link, to] = references.front();
        if (const NodeId known = node_at(to); known != ObjectGraph::kTop) continue;
        const NodeId branch = root(graph_.links.intern({via}));
        const NodeId next = graph_.nodes.size();
        follow({branch, link, to});
        if (graph_.nodes.size() > next) graph_.referents.push_back({from, next});
    }
    drain();
}

void Tracer::refer(const Reference& reference, Strength strength) {
    constexpr size_t kFetchesAtOnce = 16;
    if (reference.to == 0) return;
    if (strength > strength_) {
        if (node_at(reference.to) == ObjectGraph::kTop) weaker_[static_cast<size_t>(strength)].push_back(reference);
        return;
    }
    if (const std::span<std::byte> rest = heap_.from(reference.to); !rest.empty()) marks_.prefetch(rest.data());
    on_their_way_.push_back(reference);
    if (on_their_way_.size() <= kFetchesAtOnce) return;
    follow(on_their_way_.front());
    on_their_way_.pop_front();
}

void Tracer::follow(const Reference& reference) {
    Address address = reference.to;
    const std::span<std::byte> rest = locate(address);
    const NodeId known = rest.empty() ? ObjectGraph::kTop : marks_.node_at(rest.data());
    if (known != ObjectGraph::kTop) {
        if (known < first_open_ || known == reference.from || graph_.nodes[known].parent == reference.from) return;
        if (outer_frames_.contains(known)) return;
        const bool is_repeat = !graph_.other_edges.empty() && graph_.other_edges.back().from == reference.from &&
                               graph_.other_edges.back().to == known;
        if (!is_repeat) graph_.other_edges.push_back({reference.from, known});
    } else if (const Object object = heap_.parse(address, rest)) {
        const auto words = static_cast<uint32_t>(object.bytes / sizeof(Address));
        const NodeId node = add_node({reference.from, reference.link, object.type, words});
        marks_.set(object.data, node);
        const bool is_leaf = heap_.type(object.type).shape == hotspot::JavaClass::Shape::kPrimitiveArray;
        if (!is_leaf) unscanned_.push_back(address);
    } else if (strength_ == Strength::kStrong) {
        is_torn_ = true;
    }
}

bool Tracer::is_new_object(const Local& local) const {
    constexpr uint64_t kReachBytes = 1 << 20;
    if (node_at(local.address) != ObjectGraph::kTop) return false;
    const Object object = heap_.object_at(local.address);
    if (!object || !local.is_guess) return static_cast<bool>(object);
    if (HeapReader::is_forwarded(object.data)) return false;

    const auto tlab = std::ranges::upper_bound(unused_tlabs_, object.address, {}, &Range::end);
    if (tlab != unused_tlabs_.end() && tlab->contains(object.address)) return false;
    const std::byte* before = marks_.previous(object.data, kReachBytes);
    if (before != nullptr && before + graph_.nodes[marks_.node_at(before)].amount().bytes > object.data) return false;
    return marks_.distance_to_next(object.data, object.bytes) == object.bytes;
}

Object Tracer::marked_object(Address address) const {
    std::byte* const data = heap_.from(address).data();
    const Node node = graph_.nodes[marks_.node_at(data)];
    return {address, data, node.type, node.amount().bytes};
}

void Tracer::drain() {
    constexpr size_t kLookAhead = 8;
    while (!unscanned_.empty() || !on_their_way_.empty()) {
        if (unscanned_.empty()) {
            follow(on_their_way_.front());
            on_their_way_.pop_front();
            continue;
        }
        if (unscanned_.size() > kLookAhead) __builtin_prefetch(heap_.from(unscanned_[kLookAhead]).data());
        const Object next = marked_object(unscanned_.front());
        unscanned_.pop_front();
        scan(next, marks_.node_at(next.data));
    }
}

void Tracer::scan(const Object& object, NodeId node) {
    using Shape = hotspot::JavaClass::Shape;
    const hotspot::JavaClass& type = heap_.type(object.type);
    const ClassLinks::OfInstances& its = classes_.of_instances(object.type);
    if (heap_.is_mirror(object.type)) return scan_mirror(object, node);
    if (type.shape == Shape::kFlatArray) {
        throw Error("the heap has arrays of flattened value objects, which heapsnoop cannot read; take a heap dump");
    }
    if (type.shape == Shape::kReferenceArray) {
        const uint64_t end =
            std::min(object.bytes, type.fixed_bytes + (uint64_t{heap_.array_length(object)} << type.element_shift));
        for (uint64_t at = type.fixed_bytes; at < end; at += uint64_t{1} << type.element_shift) {
            refer({node, Links::kElement, heap_.reference(object, at)});
        }
    }
    for (const auto [offset, link, strength] : its.slots)
        refer({node, link, heap_.reference(object, offset)}, strength);
    refer({node, its.to_mirror, its.mirror});

    if (its.is_loader) scan_owned(object, node, classes_.link(Via::kLoaderData, object.type));
    if (heap_.is_stack_chunk(object.type)) scan_chunk(object, node);
    if (its.thread_local_key != 0) {
        thread_local_values_.push_back(
            {node, heap_.reference(object, its.thread_local_key), heap_.reference(object, type.offset_of("value"))});
    }
}

void Tracer::scan_mirror(const Object& mirror, NodeId node) {
    const ClassIndex type = heap_.mirrored_class(mirror);
    if (node > last_pinned_) {  // The static fields of the others are roots.
        const Range fields = heap_.static_references(mirror);
        for (uint64_t at = fields.start; at < fields.end; at += heap_.snapshot().layout.reference_bytes()) {
            if (const Address to = heap_.reference(mirror, at)) refer({node, classes_.static_link(type, at), to});
        }
    }
    for (const auto [offset, link, strength] : classes_.of_instances(mirror.type).slots) {
        const Address to = heap_.reference(mirror, offset);
        const bool is_loader = to != 0 && offset == classes_.mirror_loader_offset();
        refer({node, is_loader ? classes_.link(Via::kLoaderOf, type) : link, to});
    }
    if (classes_.owned_by(mirror.address) != nullptr) scan_owned(mirror, node, classes_.link(Via::kClassData, type));
}

void Tracer::scan_owned(const Object& owner, NodeId node, LinkId link) {
    const hotspot::LoaderData* data = classes_.owned_by(owner.address);
    if (data == nullptr) return;
    for (const hotspot::Handle& handle : data->handles) refer({node, link, heap_.references().in_handle(handle.value)});
}

void Tracer::scan_chunk(const Object& chunk, NodeId node) {
    if (strength_ <= Strength::kLocal) return chunks_.push_back(chunk.address);
    std::vector<Local> locals;
    locals_.add_of_chunk(chunk, locals);
    for (const Local& local : locals) {
        if (is_new_object(local)) follow({node, local.link, local.address});
    }
}

void Tracer::name_thread_locals() {
    boost::unordered_flat_map<std::pair<NodeId, LinkId>, LinkId> named;
    for (const auto [entry, key_address, value_address] : thread_local_values_) {
        const NodeId key = node_at(key_address);
        const Node value = graph_.nodes[node_at(value_address)];
        if (value.is_root() || value.parent != entry) continue;
        const auto [place, is_new] = named.try_emplace({key, value.link});
        if (is_new) {
            const Node& its = graph_.nodes[key];
            const events::Link& field =
                graph_.links[its.link != Links::kElement ? its.link : graph_.nodes[its.parent].link];
            events::Link link = graph_.links[value.link];
            const bool has_field = field.via == Via::kStatic || field.via == Via::kField;
            link.name = has_field ? field.type + '.' + field.member : "a ThreadLocal that no field holds";
            place->second = graph_.links.intern(link, !has_field || graph_.links.is_of_jdk(graph_.links.intern(field)));
        }
        graph_.nodes.set_link(node_at(value_address), place->second);
    }
}

}  // namespace heapsnoop::retention
