#pragma once

#include "analysis/profile.h"

namespace heapsnoop::analysis {

/// One stream folded by site and by stack at once, for outputs that show several views.
struct Survey : events::Sink {
    Survey(const std::vector<std::string>& app_packages, const Selection& selection, Details of_sites,
           Details of_stacks)
        : sites({By::kSite, app_packages}, selection, of_sites),
          stacks({By::kStack, app_packages}, selection, of_stacks) {}

    void accept(const events::Event& event) override {
        sites.accept(event);
        stacks.accept(event);
    }

    Profile sites;
    Profile stacks;
};

}  // namespace heapsnoop::analysis
