#pragma once

#include "analysis/site_and_stack_profile.h"
#include "render/output.h"

namespace heapsnoop::render {

/// Profiles that keep what the page needs.
std::unique_ptr<analysis::SiteAndStackProfile> make_page_profiles(const std::vector<std::string>& app_packages,
                                                                  const analysis::Selection& selection);

/// One page with every view; `view` and `sort` are only the ones that it starts with. docs/exports.md describes it.
void write_html(const analysis::SiteAndStackProfile& profiles, const analysis::View& view, analysis::Measure sort,
                const Output& out, const analysis::SiteAndStackProfile* other_memory = nullptr);

}  // namespace heapsnoop::render
