#pragma once

#include "export/config.h"
#include "http/client.h"

namespace heapsnoop::exporting {

/// The headers that the settings ask for, with the secrets as they are now. Throws if one cannot be read.
http::Headers receiver_headers(const ReceiverConfig& receiver);

}  // namespace heapsnoop::exporting
