// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The offsets in a function of jvmti-map/arch/x86_64/probes.S at which the loader can attach.
#pragma once

#define HS_SITE_NOP10 1  // where the kernel turns a ten-byte nop into a call
#define HS_SITE_NOP1 11
