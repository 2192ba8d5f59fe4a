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
} __attribute__((preserve_access_index));

// The index of each traced JVM, which the loader stores on its task.
struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, __u32);
} traced SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, HS_MAX_JVMS);
    __type(key, __u32);
    __type(value, struct hs_exit);
} exits SEC(".maps");

SEC("tp_btf/sched_process_exit")
int on_exit(void* context) {
    const struct task_struct* task = bpf_get_current_task_btf();
    const __u32* index = bpf_task_storage_get(&traced, task->group_leader, NULL, 0);
    struct hs_exit* exit = index ? bpf_map_lookup_elem(&exits, index) : NULL;
    if (!exit || !(task->signal->flags & SIGNAL_GROUP_EXIT)) return 0;
    exit->status = task->signal->group_exit_code;
    exit->seen = 1;
    if (task->signal->oom_mm) exit->oom_killed = 1;
    return 0;
}
