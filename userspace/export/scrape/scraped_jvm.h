#pragma once

#include <list>

#include "export/cumulative.h"
#include "http/server.h"

namespace heapsnoop::exporting {

/// One trace as the server knows it, with the requests for its profile that wait for a window.
class ScrapedJvm {
public:
    struct Query {
        std::string default_type;
        std::chrono::seconds span{0};  // 0 asks for all allocations, and what is live
        http::Reply reply;
    };

    /// Its stacks are kept only if `is_wanted`. A last window answers every query.
    void update(WindowSummary summary, bool is_wanted, size_t limit_bytes);
    /// Call `answer_due` when the query's span has passed.
    void ask(Query query);
    void answer_due();

    const WindowSummary& latest() const { return latest_; }
    size_t size_bytes() const { return cumulative_.size_bytes(); }
    size_t waiting_count() const { return waiting_.size(); }

private:
    struct Waiting {
        Query query;
        // Set once there is a reading to subtract.
        std::optional<Cumulative::Reading> earlier;
        WallTime since;
        std::chrono::steady_clock::time_point due;
    };

    using Snapshots = std::map<std::string, std::string>;  // by default type

    bool try_to_answer(Waiting& waiting, Snapshots& snapshots);

    WindowSummary latest_;
    Cumulative cumulative_;
    std::list<Waiting> waiting_;
};

}  // namespace heapsnoop::exporting
