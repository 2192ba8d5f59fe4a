#include "cli/options/selection_options.h"

#include "render/labels.h"
#include "util/error.h"
#include "util/units.h"

namespace heapsnoop::cli {

void SelectionOptions::add_to(Command& command) {
    command.flag("--off-heap", selection.off_heap, "Count the samples of malloc and mmap, in place of the Java heap's");
    command.option(
        "--app", "PACKAGE", [this](const std::string& package) { app_packages.push_back(package); },
        "Charge each sample to its innermost frame in this package; may be repeated");
    command.option(
        "--from", "TIME", [this](const std::string& text) { selection.from_ns = parse_duration(text).count(); },
        "Begin this long after the recording's start, such as 30s");
    command.option(
        "--to", "TIME", [this](const std::string& text) { selection.to_ns = parse_duration(text).count(); },
        "End this long after the recording's start");
    command.option(
        "--include", "PATTERN",
        [this](const std::string& text) { selection.include.push_back(analysis::Pattern::parse(text)); },
        "Count only samples with this frame, class or thread: com.example, class:byte[], thread:http-*");
    command.option(
        "--exclude", "PATTERN",
        [this](const std::string& text) { selection.exclude.push_back(analysis::Pattern::parse(text)); },
        "Leave out samples that match this pattern; --include and --exclude may be repeated");
}

const analysis::Selection& SelectionOptions::checked() const {
    if (selection.from_ns >= selection.to_ns) {
        throw UsageError("the range from {} to {} is empty; give --to a later time",
                         render::time_label(selection.from_ns), render::time_label(selection.to_ns));
    }
    return selection;
}

void require_range_in(const analysis::Profile& profile) {
    if (profile.selection().from_ns > profile.history().duration_ns) {
        throw UsageError("the recording ends at {}; give --from an earlier time",
                         render::time_label(profile.history().duration_ns));
    }
}

}  // namespace heapsnoop::cli
