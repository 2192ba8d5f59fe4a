#include "export/push/headers.h"

#include <openssl/evp.h>

#include "export/secrets.h"

namespace heapsnoop::exporting {
namespace {

std::string base64(const std::string& bytes) {
    std::string text(bytes.size() / 3 * 4 + 5, '\0');
    text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                                reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()));
    return text;
}

std::string basic_login(const std::string& user, const SecretSource& password) {
    return "Basic " + base64(user + ":" + read_secret(password));
}

}  // namespace

http::Headers receiver_headers(const ReceiverConfig& receiver) {
    http::Headers headers{{"User-Agent", "heapsnoop/" HEAPSNOOP_VERSION}};
    if (is_set(receiver.token)) headers.emplace_back("Authorization", "Bearer " + read_secret(receiver.token));
    if (is_set(receiver.password)) headers.emplace_back("Authorization", basic_login(receiver.user, receiver.password));
    if (is_set(receiver.proxy_password)) {
        headers.emplace_back("Proxy-Authorization", basic_login(receiver.proxy_user, receiver.proxy_password));
    }
    if (!receiver.tenant.empty()) headers.emplace_back("X-Scope-OrgID", receiver.tenant);
    headers.insert(headers.end(), receiver.headers.begin(), receiver.headers.end());
    return headers;
}

}  // namespace heapsnoop::exporting
