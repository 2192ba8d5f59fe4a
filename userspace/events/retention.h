// What retains a heap, as one search of a copy of it found. docs/why.md explains the terms.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace heapsnoop::events {

/// The kinds of link. Their numbers are part of the recording format.
enum class Via : uint8_t {
    kField,       // `member` of an instance of `type`
    kObject,      // ends a chain, and stands for the held object, of `type`
    kStatic,      // `member` of the class `type`
    kClassOf,     // from an instance of `type` to that class
    kLoaderOf,    // from the class `type` to its loader
    kClassData,   // from the hidden class `type` to its constants
    kLoaderData,  // from a class loader of `type` to its classes and their constants
    kElided,      // the middle of a long chain, or the branches that are too small to list
    kShared,      // an instance of `type` holds these through several of its references
    // Roots
    kThread,
    kLocal,  // of the method `member`
    kJniGlobal,
    kJvm,
    kLoadedClass,   // the Class objects of the JDK's three loaders
    kSeveralRoots,  // no one root retains these
    // The referent of a reference of `type`. With no type, the branch of all that only such references hold.
    kSoft,
    kWeak,
    kFinal,
    kPhantom,
    kGarbage,
};

/// One reference, by name. All text is valid UTF-8 from an untrusted source.
struct Link {
    Via via = Via::kField;
    std::string type, member;
    /// The thread of kThread and kLocal, with # for the numbers that differ in a pool. For the value in a thread's map
    /// of ThreadLocals, the field that holds that ThreadLocal.
    std::string name;
    /// In a chain: the fields through which objects of `type` lead to one another first, as `next` does in a list.
    std::vector<std::string> run;
    /// In a chain: if not 0, that many links up to this one repeat.
    uint32_t period = 0;

    auto operator<=>(const Link&) const = default;
};

/// The shortest way to an object, root first, without array elements. The last link is Via::kObject.
using Chain = std::vector<Link>;

struct Amount {
    uint64_t bytes = 0, objects = 0;

    Amount& operator+=(const Amount& other) {
        bytes += other.bytes;
        objects += other.objects;
        return *this;
    }
    bool operator==(const Amount&) const = default;
};

struct ClassAmount {
    std::string type;  // empty for all the classes that are too small to list
    Amount amount;
    bool operator==(const ClassAmount&) const = default;
};

/// A node of the dominator tree, in which the objects that are reached by the same links are merged.
struct Branch {
    static constexpr uint32_t kTop = UINT32_MAX;

    uint32_t parent = kTop;  // an earlier branch
    Link link;
    Amount retained;                   // its classes, and all that its children retain
    std::vector<ClassAmount> classes;  // the objects that end here, largest first
    bool operator==(const Branch&) const = default;
};

/// What one line allocated of what a holder keeps, estimated from the samples of a recording.
struct SiteAmount {
    std::string site, type;
    uint64_t bytes = 0, low_bytes = 0, high_bytes = 0, samples = 0;
    bool operator==(const SiteAmount&) const = default;
};

/// A branch at which many objects pile up.
struct Holder {
    uint32_t branch = 0;
    Chain chain;                       // to the object at that branch that retains most
    std::vector<ClassAmount> classes;  // the largest among all that it retains
    std::vector<SiteAmount> sites;     // largest first; empty without a recording
    bool operator==(const Holder&) const = default;
};

/// Class loaders of one class, other than the JDK's three, that the same chain keeps alive.
struct LoaderGroup {
    std::string type;
    uint64_t loaders = 0, classes = 0;
    Amount retained;
    bool is_leaked = false;  // they are strongly held, and a newer loader has defined their classes again
    Chain chain;
    bool operator==(const LoaderGroup&) const = default;
};

struct Pauses {
    uint64_t count = 0, total_ns = 0, longest_ns = 0;
    bool operator==(const Pauses&) const = default;
};

struct Retention {
    uint64_t time_ns = 0;  // in a recording
    Pauses pauses;
    /// Depth first, with the larger of two siblings first. The top ones add up to the heap in use.
    std::vector<Branch> branches;
    std::vector<Holder> holders;       // largest first; none is beneath another
    std::vector<LoaderGroup> loaders;  // leaked ones first, then the largest
    bool operator==(const Retention&) const = default;
};

}  // namespace heapsnoop::events
