// Pyroscope's push.v1.PusherService, as a unary call of the Connect protocol.
#include <fmt/core.h>

#include <cstdlib>
#include <protozero/pbf_builder.hpp>

#include "export/cumulative.h"
#include "export/push/protocol.h"

namespace heapsnoop::exporting {
namespace {

// The field numbers of Pyroscope's api/push/v1/push.proto and api/types/v1/types.proto, which only its Go module ships.
enum class PushRequest : uint32_t { kSeries = 1 };
enum class RawProfileSeries : uint32_t { kLabels = 1, kSamples = 2 };
enum class RawSample : uint32_t { kRawProfile = 1, kId = 2 };
enum class LabelPair : uint32_t { kName = 1, kValue = 2 };

std::string random_uuid() {
    return fmt::format("{:08x}-{:04x}-4{:03x}-8{:03x}-{:04x}{:08x}", arc4random(), arc4random() >> 16,
                       arc4random() >> 20, arc4random() >> 20, arc4random() >> 16, arc4random());
}

std::vector<std::string> push_requests(const WindowSummary& summary, std::span<const analysis::UsageRow> rows) {
    using Types = render::PprofHeader::Types;
    const WindowProfile& profile = *summary.profile;
    const render::PprofHeader header{.types = summary.tracks_live() ? Types::kAll : Types::kAllocated,
                                     .program = summary.start.main,
                                     .interval_bytes = summary.start.interval_bytes,
                                     .start_unix_ns = unix_ns(profile.start),
                                     .duration_ns = unix_ns(summary.end) - unix_ns(profile.start)};
    auto labels = label_pairs(summary.labels);
    // Without __delta__, the server would subtract each profile's allocations from the next one's.
    labels.insert(labels.begin(),
                  {{"__delta__", "false"}, {"__name__", summary.is_off_heap() ? "off_heap" : "memory"}});

    std::string body;
    {
        protozero::pbf_builder<PushRequest> request(body);
        protozero::pbf_builder<RawProfileSeries> series(request, PushRequest::kSeries);
        for (const auto& [name, value] : labels) {
            protozero::pbf_builder<LabelPair> label(series, RawProfileSeries::kLabels);
            label.add_string(LabelPair::kName, name.data(), name.size());
            label.add_string(LabelPair::kValue, value);
        }
        protozero::pbf_builder<RawSample> sample(series, RawProfileSeries::kSamples);
        sample.add_bytes(RawSample::kRawProfile, pprof_bytes(header, rows, profile.names));
        sample.add_string(RawSample::kId, random_uuid());
    }
    return {body};
}

}  // namespace

const Protocol kPyroscope{
    .name = "pyroscope",
    .path = "/push.v1.PusherService/Push",
    .headers = {{"Content-Type", "application/proto"}, {"Connect-Protocol-Version", "1"}},
    .limits = kPyroscopeLimits,
    .max_age = std::chrono::minutes(55),
    .max_tries = 10,
    .encode = push_requests,
    .may_retry = [](unsigned status) { return status == 408 || status == 429 || status >= 500; },
    .is_partly_refused = [](const std::string&) { return false; },
};

}  // namespace heapsnoop::exporting
