// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The sizes that the helper, the programs and the loader share.
#pragma once

#include <linux/types.h>

#define HS_DEFAULT_INTERVAL_BYTES (512 * 1024)
#define HS_EVERY_OBJECT 1  // as an interval
#define HS_MAX_FRAMES 2048
#define HS_MAX_TEXT_BYTES 1024
#define HS_MAX_WATCHED 65536
#define HS_MAX_WATCH_WEIGHT_BYTES ((1ULL << 40) - 1)
#define HS_BATCH_CHANGES 256
#define HS_MAX_CHAINED 32

// Finalizers, cleaners and weak maps let go of their objects only after a collection. So a recording that ends with one
// waits and collects again, until a collection frees less than a part of the heap.
#define HS_RELEASE_WAIT_MS 100
#define HS_MAX_RELEASE_ROUNDS 5
#define HS_HAS_RELEASED_ALL(before_bytes, after_bytes) ((after_bytes) + (after_bytes) / 32 + (1 << 20) > (before_bytes))
