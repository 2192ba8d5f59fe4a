#include "fleet/discovery/admission.h"

#include "capture/lease.h"
#include "fleet/config/rules.h"
#include "fleet/discovery/labelling.h"
#include "target/attach/other_profilers.h"
#include "util/units.h"

namespace heapsnoop::fleet {

Refusal refusal(const target::JvmProcessInfo& process, std::string kind, std::string reason,
                std::chrono::nanoseconds retry_after) {
    return {{static_cast<uint32_t>(process.pid), process.main, std::move(kind), std::move(reason)}, retry_after};
}

Admission examine(const Config& config, const target::JvmProcessInfo& process) try {
    if (auto reason = exclusion(config, process)) return refusal(process, "excluded", std::move(*reason));
    const std::chrono::duration<double> age(target::Process(process.pid).age_seconds());
    if (age < config.min_age) {
        return refusal(process, "young", fmt::format("it is younger than {}", format_duration(config.min_age)),
                       std::chrono::ceil<std::chrono::milliseconds>(config.min_age - age));
    }
    auto jvm = std::make_unique<target::Jvm>(process.pid);
    if (const auto others = target::other_profilers(jvm->process());
        !others.empty() && !config.beside_other_profilers) {
        return refusal(
            process, "other_profiler",
            fmt::format(
                "{} is loaded, and may need the one allocation sampler; set beside_other_profilers to trace it anyway",
                others.front()));
    }
    target::Helper::require_loadable(*jvm);
    exporting::Labels labels = label(*jvm, jvm->describe(), config);
    return Admitted{process, std::move(jvm), std::move(labels)};
} catch (const std::exception& error) {
    return refusal(process, "refused", error.what());
}

Admission prepare(const Config& config, const target::JvmProcessInfo& process) try {
    Admission admission = examine(config, process);
    if (auto* admitted = std::get_if<Admitted>(&admission)) {
        capture::Lease(admitted->helper.emplace(target::Helper::load(*admitted->jvm))).hold({HS_ACTION_HOLD});
    }
    return admission;
} catch (const std::exception& error) {
    // A failed attach may have printed a warning in the JVM's log.
    return refusal(process, "refused", error.what(), std::chrono::minutes(10));
}

}  // namespace heapsnoop::fleet
