// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Everything that crosses between the helper, the eBPF programs and the loader.
#pragma once

#include <linux/types.h>

// The helper exports its state under this name. A change to anything in this file needs a new number.
#define HS_STATE heapsnoop_state_1
#define HS_STATE_SYMBOL "heapsnoop_state_1"
