#pragma once

#include <memory>
#include <vector>

#include "analysis/names.h"
#include "analysis/rows/grouping.h"

namespace heapsnoop::exporting {

/// Names in which equal definitions share an id, whichever stream they came from. Its texts are printable, and they
/// and its stacks are short enough for any one stack to fit into a request.
class NamePool {
public:
    static constexpr size_t kMaxTextBytes = 400;
    static constexpr size_t kMaxFrames = 990;  // of a deeper stack, the leaf end is kept

    NamePool();
    NamePool(const NamePool& other);
    ~NamePool();

    const analysis::Names& names() const { return names_; }
    analysis::Names release() && { return std::move(names_); }
    /// About what it takes in memory.
    size_t size_bytes() const { return size_bytes_; }

    /// A stack of one frame, which is a note.
    events::StackId marker(std::string_view note);

    /// Copies definitions from names that must not change meanwhile, each of them once.
    class Importer {
    public:
        Importer(NamePool& pool, const analysis::Names& source);

        /// Whether it may define anything new. While it may not, what the pool lacks comes out as kAbsent.
        bool may_add = true;
        static constexpr uint32_t kAbsent = UINT32_MAX;

        events::TextId text(events::TextId id);
        events::FrameId frame(events::FrameId id);
        events::StackId stack(events::StackId id);
        /// The source's frame, called from a stack of the pool.
        events::StackId call(events::StackId caller, events::FrameId frame);
        analysis::RowKey key(analysis::RowKey key) { return {stack(key.place), text(key.type)}; }

    private:
        NamePool& pool_;
        const analysis::Names& source_;
        // By the source's ids; 0 until copied.
        std::vector<uint32_t> texts_, frames_, stacks_;
        std::vector<uint32_t> depths_;
        std::vector<events::StackId> path_;
    };

private:
    events::TextId intern(const std::string& text, bool may_add);
    events::FrameId intern(const events::Frame& frame, bool may_add);
    events::StackId intern(const events::Stack& stack, bool may_add);

    struct Index;
    analysis::Names names_;
    std::unique_ptr<Index> index_;
    size_t size_bytes_ = 0;
};

}  // namespace heapsnoop::exporting
