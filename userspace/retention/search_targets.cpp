#include "retention/search_targets.h"

#include <algorithm>
#include <random>

namespace heapsnoop::analysis {

void SearchTargets::accept(const events::Event& event) {
    profile_.accept(event);
    const auto* survivor = std::get_if<events::Survivor>(&event);
    const auto* sample = survivor != nullptr ? &survivor->sample : std::get_if<events::Sample>(&event);
    if (sample != nullptr && sample->live_weight_bytes != 0) {
        watched_[sample->id] = {sample->id,
                                sample->time_ns,
                                profile_.grouper().key_of(*sample),
                                {sample->size_bytes, sample->live_weight_bytes, sample->bias_percent}};
    } else if (const auto* free = std::get_if<events::Free>(&event)) {
        watched_.erase(free->id);
    } else if (const auto* reweigh = std::get_if<events::Reweigh>(&event)) {
        if (reweigh->live_weight_bytes == 0) watched_.erase(reweigh->id);
        if (const auto found = watched_.find(reweigh->id); found != watched_.end()) {
            found->second.weight.weight_bytes = reweigh->live_weight_bytes;
        }
    } else if (const auto* collection = std::get_if<events::Collection>(&event)) {
        examined_ns_ = std::max(examined_ns_, collection->young_horizon_ns);
    } else if (const auto* past = std::get_if<events::PastCollection>(&event)) {
        examined_ns_ = std::max(examined_ns_, past->collection.young_horizon_ns);
    }
}

std::vector<SearchTargets::Suspect> SearchTargets::choose(size_t limit) const {
    // Priority sampling: a large object stays, and the estimates stay unbiased.
    std::mt19937_64 random(std::random_device{}());
    std::uniform_real_distribution<double> draw;
    std::vector<std::pair<double, const Suspect*>> ranked;
    ranked.reserve(watched_.size());
    for (const auto& [id, suspect] : watched_) {
        ranked.emplace_back(static_cast<double>(suspect.weight.weight_bytes) / (1 - draw(random)), &suspect);
    }
    std::ranges::sort(ranked, std::greater());
    const uint64_t threshold_bytes = ranked.size() > limit ? rounded(ranked[limit].first) : 0;

    std::vector<Suspect> chosen;
    for (size_t i = 0; i < std::min(limit, ranked.size()); i++) {
        Weighted& weight = chosen.emplace_back(*ranked[i].second).weight;
        weight.weight_bytes = std::max(weight.weight_bytes, threshold_bytes);
    }
    std::ranges::sort(chosen, {}, &Suspect::id);
    return chosen;
}

}  // namespace heapsnoop::analysis
