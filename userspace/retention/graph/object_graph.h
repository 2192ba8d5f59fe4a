#pragma once

#include <array>
#include <deque>
#include <map>
#include <tuple>

#include "retention/graph/heap_reader.h"
#include "util/large_vector.h"

namespace heapsnoop::retention {

using NodeId = uint32_t;
using LinkId = uint32_t;

/// Strongest first. An object belongs to the strongest way that reaches it, and weaker ways to it are left out. So a
/// local variable that points into a cache for a moment does not change what the cache retains.
enum class Strength : uint8_t { kStrong, kJvm, kLocal, kSoft, kWeak, kFinal, kPhantom };
inline constexpr size_t kStrengths = 7;

class Links {
public:
    /// From an array to an element, or from a root to its object. It is never shown.
    static constexpr LinkId kElement = 0;

    /// `is_of_jdk` says whether the class in it is the JDK's.
    LinkId intern(const events::Link& link, bool is_of_jdk = true) {
        const auto [place, is_new] = ids_.try_emplace(link, all_.size());
        if (is_new) all_.push_back({&place->first, is_of_jdk});
        return place->second;
    }
    const events::Link& operator[](LinkId id) const { return *all_[id].link; }
    bool is_of_jdk(LinkId id) const { return all_[id].is_of_jdk; }

    Links() { intern({events::Via::kObject}); }
    Links(Links&&) = default;
    Links& operator=(Links&&) = default;

private:
    struct Entry {
        const events::Link* link;
        bool is_of_jdk;
    };

    std::map<events::Link, LinkId> ids_;
    std::vector<Entry> all_;
};

/// An object, or a root, which has no class and no size.
struct Node {
    NodeId parent;  // on a shortest way from the roots, and so an earlier node
    LinkId link;    // from there
    ClassIndex type;
    uint32_t words;

    bool is_root() const { return type == HeapReader::kNoClass; }
    events::Amount amount() const { return {uint64_t{words} * sizeof(Address), is_root() ? 0U : 1U}; }
};

/// Eight bytes for each node: its parent, and the index of all else, which many nodes share.
class Nodes {
public:
    void reserve(size_t count) {
        parents_ = large_room<NodeId>(count);
        kinds_ = large_room<uint32_t>(count);
    }
    void push_back(const Node& node) {
        parents_.push_back(node.parent);
        kinds_.push_back(intern({node.link, node.type, node.words}));
    }
    void set_link(NodeId node, LinkId link) { kinds_[node] = intern({link, (*this)[node].type, (*this)[node].words}); }

    [[gnu::always_inline]] Node operator[](NodeId node) const {
        const auto& [link, type, words] = distinct_[kinds_[node]];
        return {parents_[node], link, type, words};
    }
    size_t size() const { return parents_.size(); }
    const std::vector<NodeId>& parents() const { return parents_; }

private:
    using Kind = std::tuple<LinkId, ClassIndex, uint32_t>;

    uint32_t intern(const Kind& kind) {
        const auto [link, type, words] = kind;
        uint32_t& recent = recent_[(link * 31 + type * 7 + words) % recent_.size()];
        if (distinct_.empty() || distinct_[recent] != kind) {
            recent = indexes_.try_emplace(kind, distinct_.size()).first->second;
            if (recent == distinct_.size()) distinct_.push_back(kind);
        }
        return recent;
    }

    std::vector<NodeId> parents_;
    std::vector<uint32_t> kinds_;
    std::vector<Kind> distinct_;
    boost::unordered_flat_map<Kind, uint32_t> indexes_;
    std::array<uint32_t, 256> recent_{};
};

struct Edge {
    NodeId from, to;
};

/// The reachable objects in the order of a breadth-first search, one strength after another. It holds no contents of
/// theirs. Node 0 is the parent of all roots.
struct ObjectGraph {
    static constexpr NodeId kTop = 0;

    struct Class {
        std::string name;
        ClassIndex namesake;  // the first class of that name; classes of one name count as one
        bool is_of_jdk;
    };

    struct Loader {
        NodeId node;
        std::vector<ClassIndex> classes;
        std::vector<NodeId> mirrors;
    };

    Nodes nodes;
    std::deque<Edge> other_edges;  // all but those from a node's parent
    Links links;
    std::vector<Class> classes;
    std::array<NodeId, kStrengths> first_nodes{};
    /// The parent of what only soft references hold is one root, and so on. These lead from the real references.
    /// By rising `to`.
    std::vector<Edge> referents;
    std::vector<Loader> loaders;  // other than the JDK's three, newest first
    uint64_t used_bytes = 0;      // of the heap, with its garbage; 0 if unknown

    NodeId first_of(Strength strength) const { return first_nodes[static_cast<size_t>(strength)]; }
    ClassIndex class_of(NodeId node) const {
        return nodes[node].is_root() ? HeapReader::kNoClass : classes[nodes[node].type].namesake;
    }
    /// Whether it is reached through a field of an object of its own class, as in a list or a tree.
    bool continues_run(NodeId node) const {
        const Node& it = nodes[node];
        return !it.is_root() && class_of(it.parent) == class_of(node) && links[it.link].via == events::Via::kField;
    }
};

}  // namespace heapsnoop::retention
