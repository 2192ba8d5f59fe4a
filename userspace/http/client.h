#pragma once

#include <string>
#include <vector>

#include "http/address.h"
#include "http/loop.h"
#include "http/tls.h"

namespace heapsnoop::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Answer {
    unsigned status = 0;  // 0 if there was no answer
    std::string failure;  // then why, in words that the peer did not choose
    std::string retry_after;
    std::string body;
};

/// Where requests go, and how they get there.
struct Route {
    Url url;
    std::string ca_file;               // empty for the system's authorities
    std::optional<Identity> identity;  // read for each new connection, so that it can be rotated
    std::optional<Address> proxy;      // of plain HTTP; it tunnels TLS
};

/// Asks one URL over a connection that it keeps. It follows no redirect.
class Client {
public:
    using Done = std::function<void(Answer)>;

    /// TLS verifies the chain and the host's name. Throws if the authorities cannot be read.
    Client(Loop& loop, Route route);

    /// One at a time. `done` is called once, even if the client is gone by then. A Proxy-Authorization header never
    /// enters a tunnel, and no other header goes around one.
    void post(const Headers& headers, std::string_view body, std::chrono::nanoseconds timeout, Done done);
    void get(std::chrono::nanoseconds timeout, Done done);

private:
    struct Peer;
    struct Exchange;
    std::shared_ptr<Peer> peer_;
};

/// Gives each numeric address of the name once, or none. Of a name with both IPv4 and IPv6 it gives the preferred kind.
void resolve(Loop& loop, const Address& name, std::function<void(const std::vector<Address>&)> done);

}  // namespace heapsnoop::http
