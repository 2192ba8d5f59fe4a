#include "tracing/watched_samples.h"

#include "render/labels.h"

namespace heapsnoop::tracing {

void WatchedSamples::accept(const events::Event& event) {
    profile_.accept(event);
    const auto track = [this]<typename Event>(const Event& one) {
        if constexpr (std::is_same_v<Event, events::Sample>) watch(one);
        if constexpr (std::is_same_v<Event, events::Survivor>) watch(one.sample);
        if constexpr (requires { watched_.add(one); }) watched_.add(one);
    };
    std::visit(track, event);
}

void WatchedSamples::watch(const events::Sample& sample) {
    if (sample.memory != events::Memory::kJavaHeap) return;
    Object object{{}, profile_.grouper().key_of(sample)};
    object.set_from(sample);
    watched_.watch(sample.id, object);
}

std::vector<retention::SampledObject> WatchedSamples::samples() const {
    std::vector<retention::SampledObject> all;
    watched_.for_each([&](events::ObjectId id, const Object& object) {
        all.push_back({id,
                       render::frame_label(object.key.place, profile_.names()),
                       render::class_label(object.key.type, profile_.names()),
                       {object.size_bytes, object.weight_bytes, object.bias_percent},
                       object.born_ns < profile_.history().young_horizon_ns()});
    });
    std::ranges::sort(all, {}, &retention::SampledObject::id);
    return all;
}

}  // namespace heapsnoop::tracing
