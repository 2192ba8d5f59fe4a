#include "http/client.h"

#include <boost/asio/connect.hpp>
#include <boost/asio/ssl.hpp>
#include <set>

#include "http/asio.h"
#include "util/error.h"
#include "util/units.h"

namespace heapsnoop::http {
namespace {

constexpr size_t kMaxAnswerBytes = 4 << 20;

constexpr const char* kProxyLogin = "Proxy-Authorization";

bool is_refused_identity(const error_code& error) {
    if (error.category() != asio::error::get_ssl_category()) return false;
    const int alert = ERR_GET_REASON(error.value()) - SSL_AD_REASON_OFFSET;
    return (alert >= SSL_AD_BAD_CERTIFICATE && alert <= SSL_AD_CERTIFICATE_UNKNOWN) || alert == SSL_AD_UNKNOWN_CA ||
           alert == SSL_AD_CERTIFICATE_REQUIRED;
}

std::string proxy_refusal(unsigned status) {
    return fmt::format("the proxy answered {}; check {}", status,
                       status == 401 || status == 407 ? "proxy_user and its password" : "the url and the proxy's log");
}

}  // namespace

struct Connection {
    explicit Connection(asio::io_context& io) : socket(io) {}

    tcp::socket socket;
    std::optional<asio::ssl::stream<tcp::socket&>> tls;
};

struct Client::Peer : Route {
    asio::io_context& io;
    std::optional<asio::ssl::context> tls;
    std::unique_ptr<Connection> idle;
};

struct Client::Exchange : std::enable_shared_from_this<Exchange> {
    Exchange(std::shared_ptr<Peer> to, wire::verb method, const Headers& headers, std::string_view body, Done done)
        : peer(std::move(to)), done(std::move(done)), timer(peer->io), resolver(peer->io) {
        const Url& url = peer->url;
        wire::request_header<> header, tunnel;
        header.method(method);
        header.target(peer->proxy && !url.is_tls ? "http://" + url.authority + url.path : url.path);
        header.set(wire::field::host, url.authority);
        if (method == wire::verb::post) header.set(wire::field::content_length, std::to_string(body.size()));
        tunnel.method(wire::verb::connect);
        tunnel.target(url.address.text());
        tunnel.set(wire::field::host, url.address.text());
        const bool has_tunnel = peer->proxy && url.is_tls;
        for (const auto& [name, value] : headers) {
            (has_tunnel && boost::beast::iequals(name, kProxyLogin) ? tunnel : header).insert(name, value);
        }
        request = serialize(header, body);
        if (has_tunnel) tunnel_request = serialize(tunnel, "");
    }

    void start(std::chrono::nanoseconds timeout) {
        timer.expires_after(timeout);
        timer.async_wait([this, self = shared_from_this(), timeout](const error_code&) {
            finish({.failure = "no answer within " + format_duration(timeout)});
        });
        connection = std::move(peer->idle);
        is_reused = connection != nullptr;
        is_reused ? send() : connect();
    }

    Step then(void (Exchange::*next)()) {
        return [this, self = shared_from_this(), next](const error_code& error, size_t) {
            if (done) error ? fail(error) : (this->*next)();
        };
    }

    void connect() {
        connection = std::make_unique<Connection>(peer->io);
        is_reaching_proxy = peer->proxy.has_value();
        const auto found = [this, step = then(&Exchange::open_tunnel)](const error_code& error, const auto& endpoints) {
            if (error || !done) return step(error, 0);
            asio::async_connect(connection->socket, endpoints,
                                [step](const error_code& error, const tcp::endpoint&) { step(error, 0); });
        };
        const Address address = peer->proxy.value_or(peer->url.address);
        resolver.async_resolve(address.host, std::to_string(address.port), tcp::resolver::numeric_service, found);
    }

    void open_tunnel() {
        error_code ignored;
        connection->socket.set_option(tcp::no_delay(true), ignored);
        if (tunnel_request.empty()) return handshake();
        asio::async_write(connection->socket, asio::buffer(tunnel_request), then(&Exchange::receive_from_proxy));
    }

    void receive_from_proxy() {
        parser.emplace().skip(true);  // What follows the header is the receiver's.
        wire::async_read(connection->socket, buffer, *parser, then(&Exchange::enter_tunnel));
    }

    void enter_tunnel() {
        const unsigned status = parser->get().result_int();
        parser.reset();
        if (status < 200) return receive_from_proxy();
        if (status >= 300) return finish({.failure = proxy_refusal(status)});
        buffer.clear();  // Nothing from outside TLS may pass for the receiver's answer.
        handshake();
    }

    void handshake() try {
        is_reaching_proxy = false;
        if (!peer->tls) return send();
        SSL* ssl = connection->tls.emplace(connection->socket, *peer->tls).native_handle();
        const Address& address = peer->url.address;
        if (!address.is_numeric()) SSL_set_tlsext_host_name(ssl, address.host.c_str());
        if (SSL_set1_host(ssl, address.host.c_str()) != 1) throw Error("TLS cannot verify this name");
        if (peer->identity) present_identity(ssl, *peer->identity);
        connection->tls->async_handshake(asio::ssl::stream_base::client,
                                         [step = then(&Exchange::send)](const error_code& error) { step(error, 0); });
    } catch (const Error& error) {
        finish({.failure = error.what()});
    }

    void send() {
        // A receiver may refuse a request and hang up before it has read all of it. Its answer still counts.
        const Step step = [next = then(&Exchange::receive)](const error_code&, size_t) { next({}, 0); };
        connection->tls ? asio::async_write(*connection->tls, asio::buffer(request), step)
                        : asio::async_write(connection->socket, asio::buffer(request), step);
    }

    void receive() {
        parser.emplace().body_limit(kMaxAnswerBytes);
        const Step step = then(&Exchange::take_answer);
        connection->tls ? wire::async_read(*connection->tls, buffer, *parser, step)
                        : wire::async_read(connection->socket, buffer, *parser, step);
    }

    void take_answer() {
        auto& answer = parser->get();
        if (answer.result_int() < 200) return receive();
        if (answer.result() == wire::status::proxy_authentication_required) {
            return finish({.failure = proxy_refusal(answer.result_int())});
        }
        if (parser->is_done() && parser->keep_alive() && buffer.size() == 0) peer->idle = std::move(connection);
        finish({answer.result_int(), "", std::string(answer[wire::field::retry_after]), std::move(answer.body())});
    }

    void fail(const error_code& error) {
        if (is_reaching_proxy) return finish({.failure = "the proxy cannot be reached: " + error.message()});
        if (is_refused_identity(error)) {
            return finish({.failure = "it wants a client certificate that it trusts; check cert_file and key_file"});
        }
        if (parser && parser->is_header_done() && parser->get().result_int() >= 200) return take_answer();
        // The receiver may have closed the connection while it was idle.
        if (std::exchange(is_reused, false) && !parser->got_some()) return connect();
        const long verify_result =
            connection->tls ? SSL_get_verify_result(connection->tls->native_handle()) : X509_V_OK;
        if (verify_result == X509_V_OK) return finish({.failure = error.message()});
        finish({.failure =
                    fmt::format("its certificate is not trusted: {}", X509_verify_cert_error_string(verify_result))});
    }

    void finish(Answer answer) {
        if (!done) return;
        timer.cancel();
        resolver.cancel();
        error_code ignored;
        if (connection) connection->socket.close(ignored);
        std::exchange(done, nullptr)(std::move(answer));
    }

    std::shared_ptr<Peer> peer;
    std::string request;
    std::string tunnel_request;  // empty if none is needed
    Done done;                   // empty once it has been called
    asio::steady_timer timer;
    tcp::resolver resolver;
    std::unique_ptr<Connection> connection;
    bool is_reused = false;
    bool is_reaching_proxy = false;
    boost::beast::flat_buffer buffer{64 << 10};
    std::optional<wire::response_parser<wire::string_body>> parser;
};

Client::Client(Loop& loop, Route route) : peer_(std::make_shared<Peer>(Peer{std::move(route), loop.state().io})) {
    if (!peer_->url.is_tls) return;
    initialize_tls();
    trust_authorities(peer_->tls.emplace(asio::ssl::context::tls_client).native_handle(), peer_->ca_file);
}

void Client::post(const Headers& headers, std::string_view body, std::chrono::nanoseconds timeout, Done done) {
    std::make_shared<Exchange>(peer_, wire::verb::post, headers, body, std::move(done))->start(timeout);
}

void Client::get(std::chrono::nanoseconds timeout, Done done) {
    std::make_shared<Exchange>(peer_, wire::verb::get, Headers(), "", std::move(done))->start(timeout);
}

void resolve(Loop& loop, const Address& name, std::function<void(const std::vector<Address>&)> done) {
    const auto resolver = std::make_shared<tcp::resolver>(loop.state().io);
    const auto found = [resolver, done = std::move(done)](const error_code&, const tcp::resolver::results_type& all) {
        std::vector<Address> addresses;
        std::set<tcp::endpoint> seen;
        for (const tcp::endpoint endpoint : all) {
            if (endpoint.protocol() != all.begin()->endpoint().protocol() || !seen.insert(endpoint).second) continue;
            addresses.push_back({endpoint.address().to_string(), endpoint.port()});
        }
        done(addresses);
    };
    resolver->async_resolve(name.host, std::to_string(name.port), tcp::resolver::numeric_service, found);
}

}  // namespace heapsnoop::http
