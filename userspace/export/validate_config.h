// Checks the exporters' settings, without opening a connection.
#pragma once

#include "export/config.h"

namespace heapsnoop::exporting {

/// What is wrong with a setting, so that the reader of a file can add the line.
struct SettingError {
    std::string key;      // as in the file, within its table, such as "token_file"
    std::string problem;  // a sentence, which repeats no secret
};

/// Reads the secrets and the certificates that the settings name.
std::optional<SettingError> validate_receiver(const ReceiverConfig& receiver);
std::optional<SettingError> validate_listen(const std::string& listen);
std::optional<SettingError> validate_peers(const std::string& peers);

}  // namespace heapsnoop::exporting
