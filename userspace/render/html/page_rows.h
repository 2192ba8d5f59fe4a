// The rows of the page's table, by site and by what else it offers.
#pragma once

#include "analysis/site_and_stack_profile.h"
#include "analysis/view_tallies.h"
#include "util/json.h"

namespace heapsnoop::render {

/// Says which row each allocating stack adds to, by site, method, package and pool.
class PageGroupings {
public:
    explicit PageGroupings(const analysis::SiteAndStackProfile& profiles);

    /// "leafSites" and "groupings".
    void write(JsonWriter& json) const;
    /// A member for each grouping but that by site, with its rows in one view.
    void write_rows(JsonWriter& json, const analysis::ViewTallies& stacks, const analysis::ViewTallies& sites) const;

private:
    struct Groups {
        std::string_view word;
        std::vector<std::string> labels;
        std::vector<uint32_t> by_frame;  // empty for pools
        std::vector<uint32_t> by_row;    // of the sites, or for pools of the stacks
    };

    Groups groups_of_frames(const analysis::By& by) const;

    const analysis::SiteAndStackProfile& profiles_;
    std::vector<Groups> groupings_;
};

/// "siteRows"
void write_page_site_rows(JsonWriter& json, const analysis::ViewTallies& sites);

}  // namespace heapsnoop::render
