// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What the programs know of the CPU: the registers that carry arguments, and the shape of HotSpot's frames.
// The build puts the folder of the CPU that it builds for on the include path.
#pragma once

#include <asm/ptrace.h>

#define pt_regs user_pt_regs

#define CALL_BYTES 4
// An anchor that nobody has walked yet has no pc. C2's stubs have then pushed it.
#define ANCHOR_PC_ADDRESS(sp) ((sp) - sizeof(__u64))
#define FIRST_ARGUMENT(registers) ((registers)->regs[0])
#define SIXTH_ARGUMENT(registers) ((registers)->regs[5])

// With -XX:UseBranchProtection a return address carries a signature above the kernel's address bits, which are 39 or
// more. All Java code lies within 2 GiB, so any address `in_code` has the bits that belong there.
#define WITHOUT_SIGNATURE(pc, in_code) ((in_code) + ((__s64)(((pc) - (in_code)) << 25) >> 25))

// The last two words of any frame that HotSpot generates.
struct frame_link {
    __u64 caller_fp;
    __u64 return_pc;
};

// `link` is where fp points.
struct interpreted_frame {
    __u64 bytecode;
    __u64 unused[5];
    __u64 method;
    __u64 last_sp;
    __u64 caller_sp;
    struct frame_link link;
};

// The call stub's. The JavaCallWrapper holds the anchor of the Java frames above.
struct entry_frame {
    __u64 call_wrapper;
    __u64 unused[7];
    struct frame_link link;
};

struct frame_anchor {
    __u64 sp, pc, fp;
};
