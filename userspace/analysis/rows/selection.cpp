#include "analysis/rows/selection.h"

#include <fnmatch.h>

#include <algorithm>

#include "util/error.h"

namespace heapsnoop::analysis {
namespace {

using Kind = Pattern::Kind;

constexpr size_t kMaxPatterns = 64;
constexpr std::pair<std::string_view, Kind> kPrefixes[] = {
    {"frame:", Kind::kFrame}, {"site:", Kind::kSite}, {"class:", Kind::kClass}, {"thread:", Kind::kThread}};

/// Names are matched with a dot after them, so that this one glob covers the whole name and its leading parts.
std::string glob_for(std::string_view name) {
    if (name.ends_with('.')) name.remove_suffix(1);
    std::string glob;
    for (const char letter : name) {
        if (letter == '[' || letter == '?' || letter == '\\') glob += '\\';
        glob += letter;
    }
    return glob + "[.$]*";
}

}  // namespace

Pattern Pattern::parse(std::string_view text) {
    Pattern pattern{.name = std::string(text)};
    for (const auto& [prefix, kind] : kPrefixes) {
        if (text.starts_with(prefix)) pattern = {kind, std::string(text.substr(prefix.size()))};
    }
    if (pattern.name.empty()) {
        throw UsageError("the pattern '{}' names nothing; write it like com.example, class:byte[] or thread:http-*",
                         text);
    }
    return pattern;
}

std::string Pattern::text() const {
    const auto* prefix = std::ranges::find(kPrefixes, kind, &std::pair<std::string_view, Kind>::second);
    return prefix == std::end(kPrefixes) ? name : std::string(prefix->first) + name;
}

Filter::Filter(const Selection& selection) {
    const auto add = [this](const std::vector<Pattern>& patterns) {
        Mask added = 0;
        for (const Pattern& pattern : patterns) {
            if (globs_.size() == kMaxPatterns) {
                throw UsageError("there are over {} patterns; join some with * or by their package", kMaxPatterns);
            }
            const Mask bit = Mask{1} << globs_.size();
            kinds_[static_cast<size_t>(pattern.kind)] |= bit;
            added |= bit;
            globs_.push_back(glob_for(pattern.name));
        }
        return added;
    };
    included_ = add(selection.include);
    excluded_ = add(selection.exclude);
    required_ = add(selection.require);
}

Filter::Mask Filter::matches(const std::string& name, Mask candidates) const {
    std::string dotted = name + ".";
    std::ranges::replace(dotted, '\0', '?');
    Mask found = 0;
    for (size_t index = 0; index < globs_.size(); ++index) {
        const Mask bit = Mask{1} << index;
        if ((candidates & bit) != 0 && fnmatch(globs_[index].c_str(), dotted.c_str(), 0) == 0) found |= bit;
    }
    return found;
}

void Filter::define(const events::Text& text) {
    if (!is_active()) return;
    texts_.push_back(matches(text.value, of_kind(Kind::kAny) | of_kind(Kind::kClass) | of_kind(Kind::kThread)));
}

void Filter::define(const events::Frame& frame, const Names& names) {
    if (!is_active()) return;
    const Mask candidates = of_kind(Kind::kAny) | of_kind(Kind::kFrame) | of_kind(Kind::kSite);
    const std::string& type = names.texts[frame.type];
    const std::string method = (type.empty() ? "" : type + ".") + names.texts[frame.method];
    frames_.push_back(matches(method, candidates) | matches(fmt::format("{}:{}", method, frame.line), candidates));
}

void Filter::define(const events::Stack& stack) {
    if (is_active()) stacks_.push_back(stacks_[stack.caller] | (frames_[stack.frame] & ~of_kind(Kind::kSite)));
}

bool Filter::admits(const events::Sample& sample, events::FrameId site, const Names& names) const {
    const Mask found = stacks_[sample.stack] | frames_[site] | (texts_[sample.type] & ~of_kind(Kind::kThread)) |
                       (texts_[names.threads[sample.thread].name] & ~of_kind(Kind::kClass));
    const auto is_met = [&](Mask kind) { return (kind & included_) == 0 || (kind & included_ & found) != 0; };
    return (found & excluded_) == 0 && (found & required_) == required_ && std::ranges::all_of(kinds_, is_met);
}

}  // namespace heapsnoop::analysis
