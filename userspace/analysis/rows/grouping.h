#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "events/events.h"

namespace heapsnoop::analysis {

enum class By : uint8_t { kSite, kStack, kClass, kThread };

/// Which samples share a row.
struct Grouping {
    By by = By::kSite;
    std::vector<std::string> app_packages;  // a site is the innermost frame in one of these, if the stack has any
};

struct RowKey {
    uint32_t place = 0;       // a FrameId by site, a StackId by stack, a ThreadId by thread, and 0 by class
    events::TextId type = 0;  // 0 by thread
    auto operator<=>(const RowKey&) const = default;
};

/// Finds each sample's row in constant time, however deep its stack.
class Grouper {
public:
    explicit Grouper(Grouping grouping) : grouping_(std::move(grouping)) {}

    /// Must see every text, frame and stack, in the order of their ids.
    void define(const events::Text& text);
    void define(const events::Frame& frame);
    void define(const events::Stack& stack);

    RowKey key_of(const events::Sample& sample) const {
        switch (grouping_.by) {
            case By::kSite:
                return {stack_sites_[sample.stack], sample.type};
            case By::kStack:
                return {sample.stack, sample.type};
            case By::kClass:
                return {0, sample.type};
            case By::kThread:
                return {sample.thread, 0};
        }
        return {};
    }
    events::FrameId site_of(events::StackId stack) const { return stack_sites_[stack]; }
    const Grouping& grouping() const { return grouping_; }
    bool has_seen_app() const { return has_seen_app_; }
    /// Whether a class is the user's: not the JDK's, a well-known library's or a generated one.
    bool is_own(std::string_view class_name) const { return rank_of_class(class_name) >= Rank::kOwnCode; }

private:
    enum class Rank : uint8_t { kMarker, kNoSource, kJdk, kLibrary, kOwnCode, kApp };

    /// From the root inwards, a frame becomes the site if its `claim` is at least the `hold` of the site so far.
    struct FrameRank {
        Rank claim = Rank::kMarker;
        Rank hold = Rank::kMarker;
    };

    Rank rank_of_class(std::string_view name) const;

    Grouping grouping_;
    std::vector<Rank> text_ranks_{Rank::kNoSource};  // as class names
    std::vector<bool> text_relays_{false};           // as method names
    std::vector<FrameRank> frame_ranks_{FrameRank{}};
    std::vector<events::FrameId> stack_sites_{0};
    bool has_seen_app_ = false;
};

}  // namespace heapsnoop::analysis
