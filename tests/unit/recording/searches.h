#pragma once

#include <random>
#include <span>

#include "events/retention.h"

namespace heapsnoop::recording {

/// A valid search with that many branches, in which every field varies.
inline events::Retention random_search(std::mt19937_64& random, size_t branches) {
    const auto text = [&] { return std::string(random() % 3, static_cast<char>(random() % 128)) + "\xc3\xbc"; };
    const auto link = [&] {
        return events::Link{static_cast<events::Via>(random()), text(), text(), text(), {text()}, random() % 2 == 0};
    };
    const auto amount = [&] { return events::Amount{random() >> 24, random() >> 40}; };

    events::Retention search{random(), {random(), random(), random()}};
    std::vector<uint32_t> path{events::Branch::kTop};
    for (uint32_t index = 0; index < branches; index++) {
        path.resize(1 + random() % path.size());
        const events::Amount own = amount();
        search.branches.push_back({path.back(), link(), {}, {{text(), own}}});
        path.push_back(index);
        for (const uint32_t above : std::span(path).subspan(1)) search.branches[above].retained += own;
    }
    if (branches == 0) return search;
    const auto held = static_cast<uint32_t>(random() % branches);
    search.holders.push_back({held,
                              {link(), link()},
                              search.branches[held].classes,
                              {{text(), text(), random(), random(), random(), random()}}});
    search.loaders.push_back({text(), random(), random(), amount(), random() % 2 == 0, {link()}});
    return search;
}

}  // namespace heapsnoop::recording
