#pragma once

#include "analysis/profile.h"

namespace heapsnoop::analysis {

/// One stream folded by site and by stack at once, for outputs that show several views.
struct SiteAndStackProfile : events::Sink {
    SiteAndStackProfile(const std::vector<std::string>& app_packages, const Selection& selection,
                        const Details& of_sites, const Details& of_stacks)
        : stacks({By::kStack, app_packages}, selection, of_stacks), sites(stacks, of_sites) {}

    void accept(const events::Event& event) override { stacks.accept(event); }
    void accept_samples(std::span<const events::Sample> samples) override { stacks.accept_samples(samples); }
    void accept_frees(std::span<const events::Free> frees) override { stacks.accept_frees(frees); }

    Profile stacks;
    Profile sites;
};

}  // namespace heapsnoop::analysis
