#pragma once

#include "analysis/profile.h"
#include "cli/command.h"

namespace heapsnoop::cli {

/// The options that narrow a recording and choose its sites.
struct SelectionOptions {
    analysis::Selection selection;
    std::vector<std::string> app_packages;

    void add_to(Command& command);
    /// Throws UsageError for an empty range.
    const analysis::Selection& checked() const;
};

/// Throws UsageError if --from is past the end of what the profile has read.
void require_range_in(const analysis::Profile& profile);

}  // namespace heapsnoop::cli
