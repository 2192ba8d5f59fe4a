#pragma once

#include <vector>

#include "http/client.h"
#include "http/server.h"

namespace heapsnoop::exporting {

/// Gathers /targets from every daemon that one name resolves to, as that of a headless Service does. It belongs to the
/// loop's thread, and must live until the loop has stopped.
class Peers {
public:
    explicit Peers(http::Loop& loop) : loop_(loop) {}

    void set_name(std::optional<http::Address> name) { name_ = std::move(name); }
    /// Requests that overlap share one round.
    void gather_targets(const http::Reply& reply);

private:
    struct Round {
        std::vector<http::Reply> replies;
        std::string targets;  // JSON objects, with commas between them
        size_t unanswered = 0, failed = 0, asked = 0;
        std::string first_failure;
    };

    void ask(const std::vector<http::Address>& peers);
    void take(const http::Address& peer, const http::Answer& answer);
    void end_round();

    http::Loop& loop_;
    std::optional<http::Address> name_;
    Round round_;
    size_t logged_failed_ = 0;
};

}  // namespace heapsnoop::exporting
