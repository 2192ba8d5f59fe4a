// What a search of the heap found.
#pragma once

#include <map>

#include "retention/chains.h"

namespace heapsnoop::analysis {

/// The sampled objects of one site and class, or of one class.
struct Holding {
    std::string site;  // empty for a class
    std::string type;
    Tally held;
    /// What had survived a collection, and a search that ended early did not reach.
    Tally unreached;
    std::vector<Holder> holders;
};

/// Gathers sampled objects and their chains into holdings.
class Retainers {
public:
    using ChainId = const Chain*;

    /// Objects share their chains, which last as long as this.
    ChainId intern(Chain chain) { return &*chains_.insert(std::move(chain)).first; }

    void add_held(const std::string& site, const std::string& type, const Weighted& object, ChainId chain);
    void add_unreached(const std::string& site, const std::string& type, const Weighted& object);

    /// Largest first.
    std::vector<Holding> ranked(size_t top) const;

private:
    struct Group {
        Tally held, unreached;
        std::map<ChainId, Tally> chains;
    };

    std::set<Chain> chains_;
    std::map<std::pair<std::string, std::string>, Group> groups_;
};

struct ClassCount {
    std::string type;
    uint64_t objects = 0;
    uint64_t bytes = 0;
};

enum class Shortfall : uint8_t { kNone, kPause, kMemory, kShape };

struct RetentionReport {
    enum class Subject : uint8_t { kSites, kClass, kHistogram };

    Subject subject = Subject::kSites;
    uint32_t pid = 0;
    std::vector<Holding> holdings;
    std::vector<ClassCount> classes;  // all of them, largest first
    bool collected = false;
    std::vector<std::string> app_packages;

    uint64_t pauses = 0;
    uint64_t paused_ns = 0;
    uint64_t longest_pause_ns = 0;
    uint64_t added_bytes = 0;
    Shortfall shortfall = Shortfall::kNone;

    void add_pause(const helper::search::Outcome& outcome);
    /// Classes of one name count as one. `names` is indexed as `counts` is.
    void set_classes(const std::vector<helper::search::Count>& counts, const std::vector<std::string>& names);
};

}  // namespace heapsnoop::analysis
