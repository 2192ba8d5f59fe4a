#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>

namespace heapsnoop::capture {

/// What the eBPF programs have sent once and then refer to by id. It stays bounded by keeping two generations: after
/// `age`, the programs must be made to send everything anew, and the records on their way still find the older one.
template <typename Value>
class Recent {
public:
    void add(uint64_t id, Value value) { current_.insert_or_assign(id, std::move(value)); }

    Value* find(uint64_t id) {
        for (auto* generation : {&current_, &previous_}) {
            if (const auto found = generation->find(id); found != generation->end()) return &found->second;
        }
        return nullptr;
    }

    void for_each(const auto& visit) {
        for (auto* generation : {&current_, &previous_}) {
            for (auto& [id, value] : *generation) visit(value);
        }
    }

    /// Starts a new generation if the current one has more than `limit` entries, and says whether it did.
    bool age(size_t limit) {
        if (current_.size() <= limit) return false;
        previous_ = std::exchange(current_, {});
        return true;
    }

private:
    boost::unordered_flat_map<uint64_t, Value> current_, previous_;
};

}  // namespace heapsnoop::capture
