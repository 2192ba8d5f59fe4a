#pragma once

#include "analysis/site_and_stack_profile.h"
#include "render/output.h"

namespace heapsnoop::render {

/// What a survey must keep for the page.
inline constexpr analysis::Details kPageSiteDetails{true, true, true, true, true, analysis::CollectionDepth::kTotals};
inline constexpr analysis::Details kPageStackDetails{
    .collections = true, .peak = true, .leaks = true, .collection_depth = analysis::CollectionDepth::kTotals};

/// One page with every view; `view` and `sort` are only the ones that it starts with. docs/html.md describes it.
void write_html(const analysis::SiteAndStackProfile& survey, analysis::View view, analysis::Measure sort,
                const Output& out);

}  // namespace heapsnoop::render
