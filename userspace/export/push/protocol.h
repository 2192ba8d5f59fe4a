// What differs between the receivers.
#pragma once

#include "export/push/thinning.h"
#include "http/client.h"

namespace heapsnoop::exporting {

/// Pyroscope's default burst is 2 MB. It may also be behind an OTLP address, or behind a Collector there.
inline constexpr ProfileLimits kPyroscopeLimits{.rows = 16'000, .bytes = 1'900'000};

struct Protocol {
    std::string_view name;
    std::string_view path;
    http::Headers headers;
    ProfileLimits limits;
    std::chrono::nanoseconds max_age;  // of a profile's start, beyond which the receiver refuses it
    uint32_t max_tries;

    /// The bodies of requests, each of which a receiver takes whole or not at all. The rows are of the summary's
    /// profile.
    std::vector<std::string> (*encode)(const WindowSummary& summary, std::span<const analysis::UsageRow> rows);
    bool (*may_retry)(unsigned status);
    /// Whether the body of a successful answer says that a part was refused.
    bool (*is_partly_refused)(const std::string& body);
};

extern const Protocol kPyroscope;
extern const Protocol kOtlp;

}  // namespace heapsnoop::exporting
