#pragma once

#include <string>

#include "http/address.h"
#include "http/loop.h"

namespace heapsnoop::http {

struct Request {
    Target target;
    std::string host;  // as the client wrote it
};

struct Response {
    unsigned status = 200;
    std::string content_type;
    std::string body;
};

/// Call it at most once, at any later time.
using Reply = std::function<void(const Response&)>;

/// Answers GET and HEAD, one for each connection. It hangs up on slow clients, and on the oldest when there are many.
class Server {
public:
    using Handler = std::function<void(const Request&, Reply)>;

    /// The address must be numeric. Throws if it cannot be bound.
    Server(Loop& loop, const Address& address, Handler handler);
    ~Server();

    /// With the port that it got.
    const Address& address() const { return address_; }

private:
    struct Listener;
    std::shared_ptr<Listener> listener_;
    Address address_;
};

}  // namespace heapsnoop::http
