#pragma once

#include <csignal>

#include "target/jvm.h"
#include "target/process/owner.h"

namespace heapsnoop::target {

/// The right to use the attach socket of one JVM. Of all heapsnoop processes only one has it at a time.
///
/// The lock is on HotSpot's own trigger file, /tmp/.attach_pidN. So it holds across containers, covers JVMs that share
/// both /tmp and N, and needs no file of its own. A signal that would end heapsnoop cuts any wait short, and
/// takes effect once the files are gone.
class Attachment {
public:
    /// Throws if the JVM cannot be attached to. Sends it nothing yet.
    explicit Attachment(const Jvm& jvm);
    ~Attachment();
    Attachment(const Attachment&) = delete;
    Attachment& operator=(const Attachment&) = delete;

    /// Has the JVM load the agent at `path`, as the JVM sees it. Throws with the JVM's own words if that fails.
    void load_agent(const std::string& path);

private:
    class DeferredSignals {
    public:
        DeferredSignals();
        ~DeferredSignals();

    private:
        sigset_t before_{};
    };

    bool wait_for(const std::function<bool()>& done) const;
    bool try_lock();
    void take_over_if_abandoned();
    Fd try_connect() const;
    Fd connect();
    void ask_for_socket(int connect_error);
    std::string read_reply(const Fd& connection) const;
    void clear_socket_name(int connect_error);
    int rename(const std::string& from, const std::string& to) const;
    int remove(const std::string& name) const;

    const Jvm& jvm_;
    DeferredSignals deferred_;
    Owner owner_;
    Fd tmp_;
    std::string trigger_name_, socket_name_;
    Fd trigger_;
    bool signal_unanswered_ = false;  // ours or an earlier command's; the trigger must stay until it is answered
    bool set_aside_ = false;          // another's socket, until this object goes
};

}  // namespace heapsnoop::target
