#pragma once

#include "retention/graph/class_links.h"
#include "retention/graph/locals.h"
#include "retention/graph/marks.h"

namespace heapsnoop::retention {

/// Follows the references of a snapshot from its roots, and so makes its graph. That overwrites the mark words in the
/// copy. It takes time and memory in proportion to the copy, whatever that holds.
class Tracer {
public:
    /// All must outlive this; `walker` may be null.
    Tracer(const HeapReader& heap, hotspot::FrameWalker* walker, ObjectGraph& graph);

    /// Returns false if a strong reference leads to no object, as when the copy caught a collector halfway.
    bool trace();

    const Marks& marks() const { return marks_; }
    /// ObjectGraph::kTop if nothing reaches it.
    NodeId node_at(Address address) const;

private:
    struct Reference {
        NodeId from;
        LinkId link;
        Address to;
    };

    struct ThreadLocalValue {
        NodeId entry;
        Address key, value;
    };

    std::span<std::byte> locate(Address& address) const;
    NodeId add_node(const Node& node);
    NodeId root(LinkId link);
    void add_strong_roots(const std::vector<Object>& threads, const std::vector<std::string>& names);
    void add_jvm_roots();
    void add_locals(const std::vector<std::vector<Local>>& of_threads);
    void add_stack(NodeId chunk, const std::vector<Local>& locals);
    void add_referents(Strength strength, events::Via via);
    void begin(Strength strength);

    void refer(const Reference& reference, Strength strength = Strength::kStrong);
    void follow(const Reference& reference);
    bool is_new_object(const Local& local) const;
    Object marked_object(Address address) const;
    void drain();
    void scan(const Object& object, NodeId node);
    void scan_mirror(const Object& mirror, NodeId node);
    void scan_owned(const Object& owner, NodeId node, LinkId link);
    void scan_chunk(const Object& chunk, NodeId node);
    void name_thread_locals();

    const HeapReader& heap_;
    ObjectGraph& graph_;
    ClassLinks classes_;
    Locals locals_;
    Marks marks_;

    Strength strength_ = Strength::kStrong;
    NodeId first_open_ = 1;  // Earlier nodes take no more edges.
    NodeId last_pinned_ = 0;
    boost::unordered_flat_map<LinkId, NodeId> roots_;
    std::deque<Address> unscanned_;
    std::deque<Reference> on_their_way_;  // while their objects are fetched into the cache
    std::array<std::deque<Reference>, kStrengths> weaker_;
    std::deque<Address> chunks_;  // whose frames are yet to be scanned
    Range outer_frames_;          // the nodes that those of the present stack have added
    std::vector<ThreadLocalValue> thread_local_values_;
    std::vector<Range> unused_tlabs_;
    uint64_t words_left_;
    bool is_torn_ = false;
};

}  // namespace heapsnoop::retention
