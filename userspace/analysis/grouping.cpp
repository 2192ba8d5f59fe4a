#include "analysis/grouping.h"

#include <algorithm>

namespace heapsnoop::analysis {
namespace {

constexpr std::string_view kJdkPackages[] = {"java",    "javax",         "jdk",         "sun",
                                             "com.sun", "org.ietf.jgss", "org.w3c.dom", "org.xml.sax"};

/// `scope` is a package, with or without a dot after it, or a class.
bool is_in(std::string_view class_name, std::string_view scope) {
    if (!class_name.starts_with(scope)) return false;
    const std::string_view rest = class_name.substr(scope.size());
    return rest.empty() || rest[0] == '.' || rest[0] == '$' || scope.ends_with('.');
}

}  // namespace

Grouper::Rank Grouper::rank_of_class(std::string_view name) const {
    const auto holds_class = [name](std::string_view scope) { return is_in(name, scope); };
    if (name.empty() || name.find("$$Lambda") != std::string_view::npos) return Rank::kNoSource;
    if (std::ranges::any_of(grouping_.app_packages, holds_class)) return Rank::kApp;
    return std::ranges::any_of(kJdkPackages, holds_class) ? Rank::kJdk : Rank::kOutsideJdk;
}

void Grouper::define(const events::Text& text) { text_ranks_.push_back(rank_of_class(text.value)); }

void Grouper::define(const events::Frame& frame) {
    Rank rank = Rank::kMarker;
    if (frame.kind == events::FrameKind::kJava) rank = text_ranks_[frame.type];
    if (frame.kind == events::FrameKind::kNative) rank = Rank::kNoSource;
    has_seen_app_ |= rank == Rank::kApp;
    frame_ranks_.push_back(rank);
}

void Grouper::define(const events::Stack& stack) {
    const events::FrameId outer = stack_sites_[stack.caller];
    stack_sites_.push_back(frame_ranks_[stack.frame] >= frame_ranks_[outer] ? stack.frame : outer);
}

}  // namespace heapsnoop::analysis
