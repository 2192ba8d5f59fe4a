#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace heapsnoop::http {

struct Address {
    std::string host;  // a name, or an IPv4 or IPv6 address without brackets
    uint16_t port = 0;

    /// From "host:80" or "[::1]:80". The port may be left out if there is a default.
    static std::optional<Address> parse(std::string_view text, std::optional<uint16_t> default_port = std::nullopt);

    bool is_numeric() const;
    std::string text() const;
};

struct Url {
    bool is_tls = false;
    Address address;
    std::string authority;  // for the Host header
    std::string path;       // without a slash at its end

    /// Only http and https, with no user, query or fragment.
    static std::optional<Url> parse(std::string_view text);
};

/// The path and query of a request, percent-decoded.
struct Target {
    std::string path;
    std::map<std::string, std::string> parameters;  // the first of each name

    static std::optional<Target> parse(std::string_view text);

    /// Empty if there is none.
    std::string parameter(const std::string& name) const;
};

/// A Retry-After header, which is in seconds or a date, as seconds from now.
std::optional<int64_t> parse_retry_after(const std::string& text);

}  // namespace heapsnoop::http
