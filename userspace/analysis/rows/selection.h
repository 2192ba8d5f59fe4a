#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/names.h"

namespace heapsnoop::analysis {

inline constexpr uint64_t kForever = UINT64_MAX;

/// Matches a whole name, or its start up to a dot or a dollar sign. `*` stands for any text.
struct Pattern {
    enum class Kind : uint8_t { kAny, kFrame, kSite, kClass, kThread };

    /// From "class:byte[]", or from a name alone, which may be that of a frame, a class or a thread.
    static Pattern parse(std::string_view text);
    /// What `parse` would take.
    std::string text() const;

    Kind kind = Kind::kAny;
    std::string name;
    bool operator==(const Pattern&) const = default;
};

/// Which part of a stream counts.
struct Selection {
    uint64_t from_ns = 0;
    uint64_t to_ns = kForever;
    std::vector<Pattern> include;  // a sample must match one of each kind that is here
    std::vector<Pattern> exclude;  // none of these
    std::vector<Pattern> require;  // and all of these
    bool off_heap = false;         // the samples of malloc and mmap, in place of the Java heap's

    bool has_range() const { return from_ns != 0 || to_ns != kForever; }
    bool has_patterns() const { return !include.empty() || !exclude.empty() || !require.empty(); }
};

/// Tests a sample against a selection's patterns in constant time, however deep its stack.
class Filter {
public:
    /// Throws UsageError for more patterns than a mask has bits.
    explicit Filter(const Selection& selection);

    /// Must see every text, frame and stack, in the order of their ids.
    void define(const events::Text& text);
    void define(const events::Frame& frame, const Names& names);
    void define(const events::Stack& stack);

    bool is_active() const { return !globs_.empty(); }
    /// Only for an active filter.
    bool admits(const events::Sample& sample, events::FrameId site, const Names& names) const;

private:
    using Mask = uint64_t;  // a bit for each pattern

    Mask matches(const std::string& name, Mask candidates) const;
    Mask of_kind(Pattern::Kind kind) const { return kinds_[static_cast<size_t>(kind)]; }

    std::vector<std::string> globs_;
    Mask kinds_[5] = {};
    Mask included_ = 0, excluded_ = 0, required_ = 0;
    std::vector<Mask> texts_{0}, frames_{0}, stacks_{0};
};

}  // namespace heapsnoop::analysis
