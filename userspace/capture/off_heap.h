// The loader's part in sampling malloc and mmap.
#pragma once

#include <optional>

#include "capture/options.h"
#include "target/attach/helper.h"
#include "target/jvm.h"

namespace heapsnoop::capture {

/// A request with only the members for memory off the heap, which are 0 unless the options ask for it.
hs_request off_heap_request(const Options& options, const target::Jvm& jvm);

/// Turns the helper's count of bytes into that of an events::OffHeapTotal. It adds the threads' stacks, since the
/// helper does not see older threads end.
class OffHeapTotals {
public:
    /// `helper` must outlive this.
    explicit OffHeapTotals(const target::Helper& helper) : helper_(helper) {}

    /// 0 if it cannot be compared with the earlier ones. Those that follow can be compared with one another.
    uint64_t bytes(uint64_t net_bytes, uint64_t doubtful_bytes);

private:
    struct Origin {
        uint64_t net_bytes, doubtful_bytes, resident_bytes;
        int64_t threads;
    };

    const target::Helper& helper_;
    std::optional<Origin> origin_;
    int64_t threads_ = 0, stack_bytes_ = 0;
};

}  // namespace heapsnoop::capture
