// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What the programs know of the CPU: the registers that carry arguments, and the shape of HotSpot's frames.
// The build puts the folder of the CPU that it builds for on the include path.
#pragma once

#include <asm/ptrace.h>

#define CALL_BYTES 5
// An anchor that nobody has walked yet has no pc. The call has left it on the stack.
#define ANCHOR_PC_ADDRESS(sp) ((sp) - sizeof(__u64))
#define FIRST_ARGUMENT(registers) ((registers)->rdi)
#define SIXTH_ARGUMENT(registers) ((registers)->r9)
#define WITHOUT_SIGNATURE(pc, in_code) (pc)

// The last two words of any frame.
struct frame_link {
    __u64 caller_fp;
    __u64 return_pc;
};

// `link` is where fp points.
struct interpreted_frame {
    __u64 bytecode;
    __u64 unused[4];
    __u64 method;
    __u64 last_sp;
    __u64 caller_sp;
    struct frame_link link;
};

// The call stub's. The JavaCallWrapper holds the anchor of the Java frames above.
struct entry_frame {
    __u64 call_wrapper;
    __u64 unused[5];
    struct frame_link link;
};

struct frame_anchor {
    __u64 sp, pc, fp;
};
