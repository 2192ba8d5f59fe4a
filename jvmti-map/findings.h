// What the VM thread has found in pauses, on its way to the helper's thread, which fires the probes for it.
#pragma once

#include "jvmti-map/common.h"

namespace helper::findings {

// For the VM thread. The entry of the watched set stays in place until it has been reported.
void note(uint32_t index, hs_batch_kind kind, bool promoted = false);
void close_pause(const hs_gc& gc);

/// Reports what is left of earlier leases, and makes room resident before a pause needs it.
void reset();

/// Fires the probes for all pauses that have ended, after waiting out the one that is under way, which this thread
/// would only make longer by working.
void settle(JNIEnv* jni);

/// The pause that was reported `back` pauses before the last one, up to 7; all zero if there is none.
const hs_gc& earlier(uint32_t back);
uint32_t reported();

}  // namespace helper::findings
