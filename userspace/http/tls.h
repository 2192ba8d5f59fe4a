#pragma once

#include <string>

struct ssl_st;
struct ssl_ctx_st;

namespace heapsnoop::http {

/// A client's certificate, followed by its chain, and its key, in PEM format. They may be in one file.
struct Identity {
    std::string cert_file, key_file;
};

/// Makes the context verify peers against `ca_file`, or else the system's authorities. Throws if those cannot be read.
void trust_authorities(ssl_ctx_st* context, const std::string& ca_file);

/// Gives the connection the files as they are now. Throws unless they hold a certificate and its key.
void present_identity(ssl_st* connection, const Identity& identity);

/// Throw as the two above do.
void check_authorities(const std::string& ca_file);
void check_identity(const Identity& identity);

/// Call it before anything else of OpenSSL's.
void initialize_tls();

}  // namespace heapsnoop::http
