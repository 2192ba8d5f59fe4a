#pragma once

#include <chrono>
#include <optional>

#include "bpf/protocol.h"
#include "target/attach/helper.h"
#include "util/fd.h"

namespace heapsnoop::capture {

/// This process's claim on a helper. It ends when this object goes or the process dies.
class Lease {
public:
    static constexpr std::chrono::seconds kDefaultTimeout{30};

    explicit Lease(const target::Helper& helper);

    /// Readable when there is a notice, or the JVM has ended.
    int fd() const { return socket_.get(); }
    bool is_open() const { return static_cast<bool>(socket_); }
    void close() { socket_ = Fd(); }

    void send(const hs_request& request) const;

    /// Never blocks. Closes the lease if the helper's end is gone.
    std::optional<hs_notice> receive();

    /// Sets what the lease asks for, and waits for the helper. Throws if it refuses. Returns its answer.
    hs_notice hold(const hs_request& request, std::chrono::seconds timeout = kDefaultTimeout);

private:
    pid_t pid_;
    Fd socket_;
};

/// The text of a notice, which the JVM need not have terminated.
std::string_view text_of(const hs_notice& notice);

}  // namespace heapsnoop::capture
