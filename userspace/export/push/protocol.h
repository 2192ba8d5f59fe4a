// What differs between the receivers.
#pragma once

#include "export/push/thinning.h"
#include "http/client.h"

namespace heapsnoop::exporting {

struct Protocol {
    std::string_view name;
    std::string_view path;
    http::Headers headers;
    ProfileLimits limits;
    std::chrono::nanoseconds max_age;  // beyond which the receiver refuses a profile
    uint32_t max_tries;

    /// The body of a request. The rows are of the summary's profile.
    std::string (*encode)(const WindowSummary& summary, std::span<const analysis::UsageRow> rows);
    bool (*may_retry)(unsigned status);
    /// Whether the body of a successful answer says that a part was refused.
    bool (*is_partly_refused)(const std::string& body);
};

extern const Protocol kPyroscope;
extern const Protocol kOtlp;

}  // namespace heapsnoop::exporting
