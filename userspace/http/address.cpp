#include "http/address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <boost/url/parse.hpp>
#include <ctime>

#include "util/numbers.h"

namespace heapsnoop::http {
namespace {

namespace urls = boost::urls;

bool is_host_name(std::string_view host) {
    const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_'; };
    return !host.empty() && host.size() <= 253 && std::ranges::all_of(host, is_allowed);
}

/// Boost.URL 1.81 refuses a name that starts like an IPv4 address, such as 10.0.0.1.example.com. It takes the same
/// name with its first digit percent-encoded.
std::string with_host_encoded(std::string_view text, size_t host_at) {
    const bool is_digit = host_at < text.size() && std::isdigit(static_cast<unsigned char>(text[host_at])) != 0;
    return std::string(text).insert(host_at, is_digit ? "%3" : "");
}

std::optional<Address> address_of(const urls::authority_view& authority, std::optional<uint16_t> default_port) {
    const auto port = authority.has_port() ? whole_number<uint16_t>(authority.port()) : default_port;
    const bool is_usable = authority.host_type() == urls::host_type::ipv6 || is_host_name(authority.host());
    if (!port || !is_usable || authority.has_userinfo()) return std::nullopt;
    return Address{authority.host_address(), *port};
}

}  // namespace

std::optional<Address> Address::parse(std::string_view text, std::optional<uint16_t> default_port) {
    const std::string encoded = with_host_encoded(text, 0);
    const auto authority = urls::parse_authority(encoded);
    return authority ? address_of(*authority, default_port) : std::nullopt;
}

bool Address::is_numeric() const {
    in6_addr ignored{};
    return inet_pton(AF_INET, host.c_str(), &ignored) == 1 || inet_pton(AF_INET6, host.c_str(), &ignored) == 1;
}

std::string Address::text() const {
    return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + std::to_string(port);
}

std::optional<Url> Url::parse(std::string_view text) {
    const bool is_tls = text.starts_with("https://");
    if (!is_tls && !text.starts_with("http://")) return std::nullopt;
    const std::string encoded = with_host_encoded(text, text.find("//") + 2);
    const auto url = urls::parse_absolute_uri(encoded);
    if (!url || url->has_query()) return std::nullopt;
    const auto address = address_of(url->authority(), is_tls ? 443 : 80);
    std::string path(url->encoded_path());
    // Boost.URL 1.81 reads "http://host:80x" as having the path "x".
    if (!address || address->port == 0 || !(path.empty() || path.starts_with('/'))) return std::nullopt;
    path.erase(path.find_last_not_of('/') + 1);
    return Url{is_tls, *address, url->has_port() ? address->text() : url->host(), path};
}

std::optional<Target> Target::parse(std::string_view text) {
    const auto url = urls::parse_origin_form(text);
    if (!url) return std::nullopt;
    Target target{url->path()};
    for (const auto& parameter : url->params()) target.parameters.emplace(parameter.key, parameter.value);
    return target;
}

std::string Target::parameter(const std::string& name) const {
    return parameters.contains(name) ? parameters.at(name) : "";
}

std::optional<int64_t> parse_retry_after(const std::string& text) {
    if (const auto seconds = whole_number<uint32_t>(text)) return *seconds;
    std::tm date{};
    if (strptime(text.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date) == nullptr) return std::nullopt;
    return std::max<int64_t>(0, timegm(&date) - std::time(nullptr));
}

}  // namespace heapsnoop::http
