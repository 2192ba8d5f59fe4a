// Fires `heapsnoop:alloc`. Entering the kernel on cold caches costs more than all else in a sample, so samples that
// come close together wait here, with copies of their stacks, and enter it together.
#pragma once

#include "jvmti-map/common.h"

namespace helper::outbox {

/// Fires the probe for the sample and all that wait, or leaves a copy of it waiting. Never blocks.
void post(const hs_alloc& alloc, bool may_wait);

/// For the helper's thread: once this returns, the probe has fired for every sample that was posted before.
void flush();

/// The same without blocking. It does nothing, and returns false, while another thread is posting.
bool try_flush();

}  // namespace helper::outbox
