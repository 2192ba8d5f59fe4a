#include "retention/search_targets.h"

#include <algorithm>
#include <random>

namespace heapsnoop::analysis {

void SearchTargets::accept(const events::Event& event) {
    profile_.accept(event);
    const auto track = [this]<typename Event>(const Event& one) {
        if constexpr (std::is_same_v<Event, events::Sample>) watch(one);
        if constexpr (std::is_same_v<Event, events::Survivor>) watch(one.sample);
        if constexpr (requires { watched_.add(one); }) watched_.add(one);
    };
    std::visit(track, event);
}

void SearchTargets::watch(const events::Sample& sample) {
    if (sample.memory != events::Memory::kJavaHeap) return;
    Object object{{}, profile_.grouper().key_of(sample)};
    object.set_from(sample);
    watched_.watch(sample.id, object);
}

std::vector<SearchTargets::Suspect> SearchTargets::choose(size_t limit) const {
    // Priority sampling: a large object stays, and the estimates stay unbiased.
    std::mt19937_64 random(std::random_device{}());
    std::uniform_real_distribution<double> draw;
    std::vector<std::pair<double, Suspect>> ranked;
    watched_.for_each([&](events::ObjectId id, const Object& object) {
        const Weighted weight{object.size_bytes, object.weight_bytes, object.bias_percent};
        ranked.emplace_back(static_cast<double>(weight.weight_bytes) / (1 - draw(random)),
                            Suspect{id, object.born_ns, object.key, weight});
    });
    std::ranges::sort(ranked, std::greater(), &std::pair<double, Suspect>::first);
    const uint64_t threshold_bytes = ranked.size() > limit ? rounded(ranked[limit].first) : 0;

    std::vector<Suspect> chosen;
    for (size_t i = 0; i < std::min(limit, ranked.size()); i++) {
        Weighted& weight = chosen.emplace_back(ranked[i].second).weight;
        weight.weight_bytes = std::max(weight.weight_bytes, threshold_bytes);
    }
    std::ranges::sort(chosen, {}, &Suspect::id);
    return chosen;
}

}  // namespace heapsnoop::analysis
