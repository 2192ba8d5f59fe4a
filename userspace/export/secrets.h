#pragma once

#include <string_view>

#include "export/config.h"

namespace heapsnoop::exporting {

bool is_set(const SecretSource& source);

/// Whether the text can stand in a header.
bool is_one_line(std::string_view text);

/// As it is now. The errors name neither the file nor the variable, in case the secret was written in their place.
std::string read_secret(const SecretSource& source);

}  // namespace heapsnoop::exporting
