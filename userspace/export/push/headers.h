#pragma once

#include "export/config.h"

namespace heapsnoop::exporting {

/// The header lines that the settings ask for, with the secrets as they are now. Throws if one cannot be read.
std::string receiver_headers(const ReceiverConfig& receiver);

}  // namespace heapsnoop::exporting
