#include "http/server.h"

#include <boost/asio/ip/v6_only.hpp>
#include <deque>

#include "http/asio.h"
#include "util/error.h"

namespace heapsnoop::http {
namespace {

using namespace std::chrono_literals;

constexpr auto kRequestTimeout = 5s;
constexpr auto kResponseTimeout = 30s;
constexpr size_t kMaxConnections = 256;
constexpr size_t kMaxUnsentBytes = 32 << 20;

/// "::" is every address: IPv4's too, whatever net.ipv6.bindv6only says, and those alone on a kernel without IPv6.
void listen_on(tcp::acceptor& acceptor, tcp::endpoint endpoint) {
    if (endpoint.address() == asio::ip::address_v6::any()) {
        if (error_code error; acceptor.open(tcp::v6(), error) == asio::error::address_family_not_supported) {
            endpoint.address(asio::ip::address_v4::any());
        } else if (!error) {
            acceptor.set_option(asio::ip::v6_only(false));
        }
    }
    if (!acceptor.is_open()) acceptor.open(endpoint.protocol());
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    acceptor.bind(endpoint);
    acceptor.listen();
}

}  // namespace

struct ClientConnection : std::enable_shared_from_this<ClientConnection> {
    explicit ClientConnection(tcp::socket accepted) : socket(std::move(accepted)), timer(socket.get_executor()) {
        parser.body_limit(0);
    }

    void close() {
        error_code ignored;
        socket.close(ignored);
    }

    void close_after(std::chrono::seconds timeout) {
        timer.expires_after(timeout);
        timer.async_wait([weak = weak_from_this()](const error_code& cancelled) {
            if (const auto self = weak.lock(); self && !cancelled) self->close();
        });
    }

    void serve(const Server::Handler& handler) {
        close_after(kRequestTimeout);
        const Step step = [self = shared_from_this(), handler](const error_code& error, size_t) {
            if (error) return self->answer({400, "text/plain", "This is not an HTTP request without a body.\n"});
            self->dispatch(handler);
        };
        wire::async_read(socket, buffer, parser, step);
    }

    void dispatch(const Server::Handler& handler) {
        const auto& request = parser.get();
        if (request.method() != wire::verb::get && request.method() != wire::verb::head) {
            return answer({405, "text/plain", "Use GET.\n"});
        }
        const auto target = Target::parse(request.target());
        if (!target) return answer({400, "text/plain", "The path is not valid; percent-encode it.\n"});
        timer.cancel();
        handler({*target, std::string(request[wire::field::host])},
                [self = shared_from_this()](const Response& response) { self->answer(response); });
    }

    void answer(const Response& response) {
        wire::response_header<> header;
        header.result(response.status);
        header.set(wire::field::content_type, response.content_type);
        header.set(wire::field::content_length, std::to_string(response.body.size()));
        header.set(wire::field::allow, "GET, HEAD");
        header.set("X-Content-Type-Options", "nosniff");
        header.set(wire::field::connection, "close");
        unsent = serialize(header, parser.get().method() == wire::verb::head ? std::string_view() : response.body);
        close_after(kResponseTimeout);
        asio::async_write(socket, asio::buffer(unsent), Step([self = shared_from_this()](auto, size_t) {}));
    }

    tcp::socket socket;
    asio::steady_timer timer;
    boost::beast::flat_buffer buffer;
    wire::request_parser<wire::string_body> parser;
    std::string unsent;
};

struct Server::Listener : std::enable_shared_from_this<Listener> {
    Listener(Loop& loop, Handler handler) : loop(loop), acceptor(loop.state().io), handler(std::move(handler)) {}

    void accept() {
        if (!acceptor.is_open()) return;
        acceptor.async_accept([this, self = shared_from_this()](const error_code& error, tcp::socket socket) {
            if (error) return loop.post_after(100ms, [self] { self->accept(); });  // such as out of descriptors
            accept();
            const auto connection = std::make_shared<ClientConnection>(std::move(socket));
            connections.push_back(connection);
            connection->serve([self](const Request& request, const Reply& reply) {
                self->handler(request, [self, reply](const Response& response) {
                    reply(response);
                    self->close_oldest_over_limits();
                });
            });
            close_oldest_over_limits();
        });
    }

    void close_oldest_over_limits() {
        std::erase_if(connections, [](const auto& connection) { return connection.expired(); });
        size_t unsent_bytes = 0;
        for (const auto& connection : connections) unsent_bytes += connection.lock()->unsent.size();
        for (; connections.size() > kMaxConnections || unsent_bytes > kMaxUnsentBytes; connections.pop_front()) {
            unsent_bytes -= connections.front().lock()->unsent.size();
            connections.front().lock()->close();
        }
    }

    Loop& loop;
    tcp::acceptor acceptor;
    Handler handler;
    std::deque<std::weak_ptr<ClientConnection>> connections;
};

Server::Server(Loop& loop, const Address& address, Handler handler)
    : listener_(std::make_shared<Listener>(loop, std::move(handler))), address_(address) {
    try {
        listen_on(listener_->acceptor, {asio::ip::make_address(address.host), address.port});
    } catch (const boost::system::system_error& error) {
        throw Error("cannot listen on {}: {}; choose another address with --listen", address.text(),
                    error.code().message());
    }
    const tcp::endpoint bound = listener_->acceptor.local_endpoint();
    address_ = {bound.address().to_string(), bound.port()};
    loop.post([listener = listener_] { listener->accept(); });
}

Server::~Server() {
    error_code ignored;
    listener_->acceptor.close(ignored);
}

}  // namespace heapsnoop::http
