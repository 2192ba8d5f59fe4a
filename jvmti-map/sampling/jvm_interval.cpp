#include "jvmti-map/sampling/jvm_interval.h"

namespace helper {

uint64_t JvmInterval::set(Setting setting) {
    setters_++;
    latest_ = setting;
    do {
        setting = latest_;
        const uint32_t bytes = setting.jvm_bytes();
        jvmti->SetHeapSamplingInterval(bytes == HS_EVERY_OBJECT ? 0 : static_cast<jint>(bytes));
        std::atomic_ref(heapsnoop_state.jvm_interval_bytes) = setting.bytes;
    } while (setting != latest_.load());
    const uint64_t now = now_ns();
    changed_ns_.store(now, std::memory_order_relaxed);
    setters_--;
    return now;
}

bool JvmInterval::has_just_changed(uint64_t own_change_ns) const {
    constexpr uint64_t kDrawToEventNs = 5000;
    if (setters_ != 0) return true;
    const uint64_t last_ns = changed_ns_.load(std::memory_order_relaxed);
    return last_ns != own_change_ns && now_ns() < last_ns + kDrawToEventNs;
}

}  // namespace helper
