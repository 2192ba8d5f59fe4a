#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/rows/place_labels.h"
#include "events/events.h"

namespace heapsnoop::analysis {

/// A way to group samples into rows. The command line and all formats take what they need from here.
struct By {
    /// What of a sample becomes its RowKey::place: nothing, a FrameId, a StackId, a ThreadId, or for a pool a
    /// ThreadId or kVirtualThreads.
    enum class Place : uint8_t { kNone, kSite, kStack, kThread, kPool };

    std::string_view word;
    std::string_view heading;  // of the column that says what a row is
    Place place = Place::kNone;
    /// Whether each class that is allocated at a place has a row of its own.
    bool has_class = true;
    /// If there is one, all places with the same label share their rows, and every format shows the label in place of
    /// the frame, stack or thread. JSON has it as the member `word`.
    std::string (*label)(uint32_t place, const Names& names) = nullptr;

    bool operator==(const By& other) const { return word == other.word; }
    /// Whether a row stands for one place of that kind, and so is shown as that.
    bool shows(Place kind) const { return place == kind && label == nullptr; }
    bool shares_row(uint32_t one, uint32_t other, const Names& names) const {
        return one == other || (label != nullptr && label(one, names) == label(other, names));
    }

    /// Those that other code asks for. A grouping need not be among them.
    static const By kSite, kStack, kMethod, kPackage, kClass, kThread, kPool;
};

inline constexpr By By::kSite{"site", "site and class", Place::kSite};
inline constexpr By By::kStack{"stack", "class and stack", Place::kStack};
inline constexpr By By::kMethod{"method", "method", Place::kSite, false, method_label};
inline constexpr By By::kPackage{"package", "package", Place::kSite, false, package_label};
inline constexpr By By::kClass{"class", "class"};
inline constexpr By By::kThread{.word = "thread", .heading = "thread", .place = Place::kThread, .has_class = false};
inline constexpr By By::kPool{"pool", "thread pool", Place::kPool, false, pool_label};

/// Every grouping, in the order of the help.
inline constexpr std::array kGroupings{By::kSite,  By::kStack,  By::kMethod, By::kPackage,
                                       By::kClass, By::kThread, By::kPool};
/// Those whose rows take one line, for `top` and `compare`.
inline constexpr std::array kOneLineGroupings{By::kSite, By::kMethod, By::kPackage, By::kClass, By::kThread, By::kPool};

/// Which samples share a row.
struct Grouping {
    By by = By::kSite;
    std::vector<std::string> app_packages;  // a site is the innermost frame in one of these, if the stack has any
    bool splits_pools = false;  // each thread pool has rows of its own, so that several rows may have one key
};

struct RowKey {
    uint32_t place = 0;       // see By::Place; of places that share a label, the first that was sampled
    events::TextId type = 0;  // 0 unless By::has_class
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

    /// Before places are merged by their labels.
    RowKey key_of(const events::Sample& sample) const {
        const events::TextId type = grouping_.by.has_class ? sample.type : 0;
        switch (grouping_.by.place) {
            case By::Place::kSite:
                return {stack_sites_[sample.stack], type};
            case By::Place::kStack:
                return {sample.stack, type};
            case By::Place::kThread:
                return {sample.thread, type};
            case By::Place::kPool:
                return {pool_place_of(sample), type};
            case By::Place::kNone:
                break;
        }
        return {0, type};
    }
    /// Only by pool, or where pools are split.
    uint32_t pool_place_of(const events::Sample& sample) const {
        return has_seen_virtual_ && virtual_stacks_[sample.stack] ? kVirtualThreads : sample.thread;
    }
    /// The key by site of a row by stack. Any other key stays as it is.
    RowKey without_callers(RowKey key) const {
        return grouping_.by.shows(By::Place::kStack) ? RowKey{site_of(key.place), key.type} : key;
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
    bool is_by_pool() const { return grouping_.by.place == By::Place::kPool || grouping_.splits_pools; }

    Grouping grouping_;
    std::vector<Rank> text_ranks_{Rank::kNoSource};  // as class names
    std::vector<bool> text_relays_{false};           // as method names
    std::vector<bool> text_allocators_{false};       // as native functions
    std::vector<FrameRank> frame_ranks_{FrameRank{}};
    std::vector<events::FrameId> stack_sites_{0};
    std::vector<bool> virtual_texts_{false}, virtual_frames_{false}, virtual_stacks_{false};  // only by pool
    bool has_seen_app_ = false;
    bool has_seen_virtual_ = false;
};

}  // namespace heapsnoop::analysis
