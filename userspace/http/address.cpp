#include "http/address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <ctime>

#include "util/numbers.h"

namespace heapsnoop::http {
namespace {

bool is_address_of(int family, const std::string& host) {
    in6_addr ignored{};
    return host.find('\0') == std::string::npos && inet_pton(family, host.c_str(), &ignored) == 1;
}

bool is_host_name(std::string_view host) {
    const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_'; };
    return !host.empty() && host.size() <= 253 && std::ranges::all_of(host, is_allowed);
}

}  // namespace

std::optional<Address> Address::parse(std::string_view text, std::optional<uint16_t> default_port) {
    std::optional<uint16_t> port = default_port;
    if (const size_t colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']')) {
        port = whole_number<uint16_t>(text.substr(colon + 1));
        text = text.substr(0, colon);
    }
    const bool has_brackets = text.starts_with('[') && text.ends_with(']');
    const std::string host(has_brackets ? text.substr(1, text.size() - 2) : text);
    if (!port || !(has_brackets ? is_address_of(AF_INET6, host) : is_host_name(host))) return std::nullopt;
    return Address{host, *port};
}

bool Address::is_numeric() const { return is_address_of(AF_INET, host) || is_address_of(AF_INET6, host); }

std::string Address::text() const {
    return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + std::to_string(port);
}

std::optional<Url> Url::parse(std::string_view text) {
    const bool is_tls = text.starts_with("https://");
    if (!is_tls && !text.starts_with("http://")) return std::nullopt;
    text.remove_prefix(text.find('/') + 2);
    const std::string_view authority = text.substr(0, text.find('/'));
    std::string_view path = text.substr(authority.size());
    while (path.ends_with('/')) path.remove_suffix(1);

    const auto address = Address::parse(authority, is_tls ? 443 : 80);
    const auto is_allowed = [](unsigned char c) { return std::isgraph(c) != 0 && c != '?' && c != '#'; };
    if (!address || address->port == 0 || !std::ranges::all_of(path, is_allowed)) return std::nullopt;
    return Url{is_tls, *address, std::string(authority), std::string(path)};
}

std::optional<int64_t> parse_retry_after(const std::string& text) {
    if (const auto seconds = whole_number<uint32_t>(text)) return *seconds;
    std::tm date{};
    if (strptime(text.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date) == nullptr) return std::nullopt;
    return std::max<int64_t>(0, timegm(&date) - std::time(nullptr));
}

}  // namespace heapsnoop::http
