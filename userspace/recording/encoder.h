#pragma once

#include <string>

#include "recording/schema.h"

namespace heapsnoop::recording {

/// Turns the events of one stream into records.
class Encoder {
public:
    /// A search is left to `search_records`.
    void append(const events::Event& event, std::string& records);

private:
    Records before_;
    Definitions definitions_;
};

/// The records of a search, each small enough for a block.
std::vector<std::string> search_records(events::Retention search);

}  // namespace heapsnoop::recording
