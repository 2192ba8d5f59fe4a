#pragma once

#include "export/push/pusher.h"
#include "export/scrape/peers.h"
#include "export/scrape/scraped_jvm.h"
#include "export/shared_state.h"

namespace heapsnoop::exporting {

/// Answers the server's requests from the latest window of each JVM. It belongs to the loop's thread, and must live
/// until the loop has stopped.
class Routes {
public:
    static constexpr std::chrono::seconds kStalledAfter{15};

    Routes(http::Loop& loop, SharedState& shared, std::vector<const Pusher*> pushers);

    void set_peers(std::optional<http::Address> name) { peers_.set_name(std::move(name)); }
    void update(WindowSummary summary);
    void handle(const http::Request& request, const http::Reply& reply);

private:
    size_t size_limit_bytes(const ScrapedJvm& jvm) const;
    void profile(std::string_view name, std::string_view pid, const http::Target& target, const http::Reply& reply);
    http::Response metrics();
    http::Response health() const;
    http::Response jvms() const;
    http::Response targets(const std::string& host) const;

    http::Loop& loop_;
    SharedState& shared_;
    Peers peers_{loop_};
    std::vector<const Pusher*> pushers_;
    std::map<uint64_t, ScrapedJvm> traces_;
    std::map<uint32_t, uint64_t> newest_traces_;  // by pid
    WallTime started_ = std::chrono::system_clock::now();
};

}  // namespace heapsnoop::exporting
