#pragma once

#include <sys/types.h>

#include <chrono>
#include <ctime>

namespace heapsnoop {

/// 0 if there is no such clock.
inline std::chrono::nanoseconds cpu_time(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

inline std::chrono::nanoseconds thread_cpu_time() { return cpu_time(CLOCK_THREAD_CPUTIME_ID); }

/// Of all its threads, ended ones included. 0 once it is gone.
inline std::chrono::nanoseconds process_cpu_time(pid_t pid) {
    clockid_t clock = 0;
    return clock_getcpuclockid(pid, &clock) == 0 ? cpu_time(clock) : std::chrono::nanoseconds();
}

}  // namespace heapsnoop
