// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Tells how a traced JVM ended, which the kernel otherwise tells only its parent.
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "bpf/protocol.h"

char LICENSE[] SEC("license") = "GPL";

#define SIGNAL_GROUP_EXIT 4

struct signal_struct {
    unsigned int flags;
    int group_exit_code;
    struct mm_struct* oom_mm;
} __attribute__((preserve_access_index));

struct task_struct {
    struct task_struct* group_leader;
    struct signal_struct* signal;
    __u64 start_time;
} __attribute__((preserve_access_index));

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, HS_MAX_JVMS);
    __type(key, __u32);
    __type(value, struct hs_exit);
} exits SEC(".maps");

static __always_inline void note_exit(struct hs_exit* exit, const struct task_struct* task) {
    exit->status = task->signal->group_exit_code;
    exit->seen = 1;
    if (task->signal->oom_mm) exit->oom_killed = 1;
}

#ifndef BASIC

// The index of each traced JVM, which the loader stores on its task.
struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, __u32);
} traced SEC(".maps");

static __always_inline void note_if_traced(const struct task_struct* task) {
    const __u32* index = bpf_task_storage_get(&traced, task->group_leader, NULL, 0);
    struct hs_exit* exit = index ? bpf_map_lookup_elem(&exits, index) : NULL;
    if (exit) note_exit(exit, task);
}

#else

// Linux 5.10 has no task storage. The loader may be in a pid namespace, and then does not know the kernel's own pids.
static __always_inline void note_if_traced(const struct task_struct* task) {
    const __u64 start_time = task->group_leader->start_time;
    for (__u32 index = 0; index < HS_MAX_JVMS; index++) {
        const __u32 key = index;
        struct hs_exit* exit = bpf_map_lookup_elem(&exits, &key);
        struct bpf_pidns_info ids;
        if (!exit || !exit->ns_pid || (exit->seen && exit->start_time != start_time)) continue;
        if (bpf_get_ns_current_pid_tgid(exit->ns_device, exit->ns_inode, &ids, sizeof ids) || ids.tgid != exit->ns_pid)
            continue;
        exit->start_time = start_time;
        note_exit(exit, task);
    }
}

#endif

SEC("tp_btf/sched_process_exit")
int on_exit(const struct task_struct* const* arguments) {
    if (arguments[0]->signal->flags & SIGNAL_GROUP_EXIT) note_if_traced(arguments[0]);
    return 0;
}
