#pragma once

#include <cstdint>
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
    std::string authority;  // as it was written
    std::string path;       // without a slash at its end

    /// Only http and https, with no user, query or fragment.
    static std::optional<Url> parse(std::string_view text);
};

/// A Retry-After header, which is in seconds or a date, as seconds from now.
std::optional<int64_t> parse_retry_after(const std::string& text);

}  // namespace heapsnoop::http
