#pragma once

#include "analysis/site_and_stack_profile.h"
#include "render/output.h"

namespace heapsnoop::render {

/// What the profiles must keep for the page.
analysis::Details page_site_details();
analysis::Details page_stack_details();

/// One page with every view; `view` and `sort` are only the ones that it starts with. docs/html.md describes it.
void write_html(const analysis::SiteAndStackProfile& profiles, const analysis::View& view, analysis::Measure sort,
                const Output& out, const analysis::SiteAndStackProfile* other_memory = nullptr);

}  // namespace heapsnoop::render
