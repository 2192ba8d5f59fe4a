// What this folder's files share of Asio and Beast. These are slow to compile, so no header includes this one.
#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <sstream>
#include <thread>

#include "http/loop.h"

namespace heapsnoop::http {

namespace asio = boost::asio;
namespace wire = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

/// One type for all completions, so that each of the libraries' operations is instantiated once.
using Step = std::function<void(const error_code&, size_t)>;

/// A whole message, so that sending it needs none of Beast's asynchronous serializers.
template <bool kIsRequest>
std::string serialize(const wire::header<kIsRequest>& header, std::string_view body) {
    return (std::ostringstream() << header).str().append(body);
}

struct Loop::State {
    asio::io_context io;
    std::thread thread;
};

}  // namespace heapsnoop::http
