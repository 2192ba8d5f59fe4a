// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The offset in a function of jvmti-map/arch/aarch64/probes.S at which the loader attaches.
#pragma once

#define HS_SITE_RET 4
