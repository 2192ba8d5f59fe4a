// Whether HotSpot's attach mechanism can be used on a JVM without harm. Nothing here does more than read.
#pragma once

#include "target/jvm.h"

namespace heapsnoop::target {

/// A JVM that, as it is, can get the helper only at its start. That remedy is added to the message's own.
class NeedsAgentPath : public Error {
public:
    template <typename... Args>
    explicit NeedsAgentPath(fmt::format_string<Args...> format, Args&&... args)
        : Error("{}, or start it with the -agentpath option that `heapsnoop helper --extract DIR` prints",
                fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A JVM takes no agent before its start is over. Returns then, or once the JVM is 10 seconds old.
void wait_until_started(const Jvm& jvm);

void require_running(const Jvm& jvm);
void require_not_stopped(const Process& process);

/// Throws if the JVM would refuse an agent, or could not answer.
void require_attachable(const Jvm& jvm);

/// Throws unless SIGQUIT will make the JVM open its attach socket. Others die of it, or print a thread dump.
void require_safe_to_signal(const Jvm& jvm);

bool has_attach_listener(const Process& process);

/// The names that HotSpot uses in its /tmp.
std::string attach_socket_name(const Process& process);
std::string attach_trigger_name(const Process& process);

}  // namespace heapsnoop::target
