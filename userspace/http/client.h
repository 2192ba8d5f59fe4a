#pragma once

#include <string>
#include <vector>

#include "http/address.h"
#include "http/loop.h"

namespace heapsnoop::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Answer {
    unsigned status = 0;  // 0 if there was no answer
    std::string failure;  // then why, in words that the peer did not choose
    std::string retry_after;
    std::string body;
};

/// Posts to one URL over a connection that it keeps. It follows no redirect and uses no proxy.
class Client {
public:
    /// TLS verifies the chain and the host's name, against `ca_file` or else the system's authorities. Throws if
    /// those cannot be read.
    Client(Loop& loop, Url url, const std::string& ca_file);

    /// One at a time. `done` is called once, even if the client is gone by then.
    void post(const Headers& headers, std::string_view body, std::chrono::nanoseconds timeout,
              std::function<void(Answer)> done);

private:
    struct Peer;
    struct Exchange;
    std::shared_ptr<Peer> peer_;
};

/// Throws as Client does.
void check_authorities(const std::string& ca_file);

}  // namespace heapsnoop::http
