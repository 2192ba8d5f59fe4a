#include "target/layouts.h"

#include "vmstructs/perf_counters.h"
#include "vmstructs/spaces.h"
#include "vmstructs/z_tables.h"

namespace heapsnoop::target {

Layouts::Layouts(const Jvm& jvm, uint64_t unconfirmed) {
    using enum events::Feature;
    const auto confirm = [&](events::Feature feature, hs_need need, auto read) {
        auto layout = jvm.confirm(read);
        if (layout && (unconfirmed & need) != 0) layout = {.gap = {vmstructs::Fault::kFailedCheck}};
        if (!layout) features_off.push_back({feature, hotspot::describe(layout.gap)});
        return layout;
    };
    const int major = jvm.major_version();
    const auto collector = static_cast<vmstructs::Collector>(jvm.flags().collector());
    confirm(kPerfCounters, HS_NEED_PERF_COUNTERS, vmstructs::PerfCounters::read);
    threads = confirm(kThreadList, HS_NEED_THREAD_LIST, vmstructs::ThreadList::read);
    thread_counters = confirm(kThreadCounters, HS_NEED_THREAD_COUNTERS,
                              [&](auto& in) { return vmstructs::ThreadCounters::read(in, major); });
    code = confirm(kWalker, HS_NEED_THREAD_ANCHOR, [&](auto& in) { return hotspot::CodeLayout::read(in, major); });
    source_maps = jvm.confirm(hotspot::SourceMapLayout::read);
    if (collector == vmstructs::Collector::kGenerationalZ) {
        needs_z_handles = !confirm(kSpaces, HS_NEED_SPACES, vmstructs::ZTables::read);
    } else {
        confirm(kSpaces, HS_NEED_SPACES, [&](auto& in) { return vmstructs::Spaces::read(in, collector); });
    }
}

}  // namespace heapsnoop::target
