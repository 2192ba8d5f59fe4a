#include "http/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include <memory>

#include "util/error.h"
#include "util/text.h"

namespace heapsnoop::http {
namespace {

/// OpenSSL knows only where the distribution that built it keeps them.
std::string system_authorities() {
    if (const char* chosen = std::getenv("SSL_CERT_FILE")) return chosen;
    for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
        if (access(path, R_OK) == 0) return path;
    }
    throw Error("this system has no bundle of certificate authorities; install ca-certificates, or set ca_file");
}

std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> trial_context() {
    initialize_tls();
    return {SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
}

/// Leaves no error in OpenSSL's queue, where it would be taken for that of the thread's next operation.
bool has_failed(int result) {
    ERR_clear_error();
    return result != 1;
}

}  // namespace

// The host's openssl.cnf may name modules, which a static executable cannot load.
void initialize_tls() { OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr); }

void trust_authorities(SSL_CTX* context, const std::string& ca_file) {
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
    const std::string path = ca_file.empty() ? system_authorities() : ca_file;
    if (has_failed(SSL_CTX_load_verify_file(context, path.c_str()))) {
        throw Error("no certificate can be read from {}; give ca_file a file in PEM format", printable(path));
    }
}

// The errors name no file, in case the key was written in its place.
void present_identity(SSL* connection, const Identity& identity) {
    // OpenSSL would ask for a passphrase on the terminal.
    SSL_set_default_passwd_cb(connection, [](char*, int, int, void*) { return -1; });
    if (has_failed(SSL_use_certificate_chain_file(connection, identity.cert_file.c_str()))) {
        throw Error("no certificate can be read from cert_file; give it the path of a file in PEM format");
    }
    if (has_failed(SSL_use_PrivateKey_file(connection, identity.key_file.c_str(), SSL_FILETYPE_PEM)) ||
        has_failed(SSL_check_private_key(connection))) {
        throw Error(
            "the certificate's key cannot be read from key_file; give it the path of that key in PEM format, "
            "with no passphrase");
    }
}

void check_authorities(const std::string& ca_file) { trust_authorities(trial_context().get(), ca_file); }

void check_identity(const Identity& identity) {
    const std::unique_ptr<SSL, void (*)(SSL*)> connection(SSL_new(trial_context().get()), SSL_free);
    present_identity(connection.get(), identity);
}

}  // namespace heapsnoop::http
