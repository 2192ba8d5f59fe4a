#pragma once

#include <sys/eventfd.h>

namespace helper {

inline int wakeup_fd = -1;

/// Makes the helper's thread go round its loop. Never blocks.
inline void wake_helper() { eventfd_write(wakeup_fd, 1); }

}  // namespace helper
