#pragma once

#include <optional>

#include "analysis/profile.h"

namespace heapsnoop::analysis {

/// One stream folded by site and by stack at once, for outputs that show several views, and by `by` if that is another.
struct SiteAndStackProfile : events::Sink {
    SiteAndStackProfile(const std::vector<std::string>& app_packages, const Selection& selection,
                        const Details& of_sites, const Details& of_stacks, const By& by = By::kSite,
                        bool splits_pools = false)
        : stacks({By::kStack, app_packages, splits_pools}, selection, of_stacks), sites(stacks, of_sites) {
        if (by != By::kSite) regrouped_.emplace(Grouping{by, app_packages}, selection);
    }

    void accept(const events::Event& event) override {
        stacks.accept(event);
        if (regrouped_) regrouped_->accept(event);
    }
    void accept_samples(std::span<const events::Sample> samples) override {
        stacks.accept_samples(samples);
        if (regrouped_) regrouped_->accept_samples(samples);
    }
    void accept_frees(std::span<const events::Free> frees) override {
        stacks.accept_frees(frees);
        if (regrouped_) regrouped_->accept_frees(frees);
    }

    /// By `by`. It watches the same objects as the others.
    const Profile& rows() const { return regrouped_ ? *regrouped_ : sites; }

    Profile stacks;
    Profile sites;

private:
    std::optional<Profile> regrouped_;
};

}  // namespace heapsnoop::analysis
