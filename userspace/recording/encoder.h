#pragma once

#include <string>

#include "recording/schema.h"

namespace heapsnoop::recording {

/// Turns the events of one stream into records.
class Encoder {
public:
    void append(const events::Event& event, std::string& records);

private:
    Records before_;
    Definitions definitions_;
};

}  // namespace heapsnoop::recording
