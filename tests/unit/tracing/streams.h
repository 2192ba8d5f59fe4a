#pragma once

#include <gmock/gmock.h>

#include "recording/reader.h"
#include "tests/unit/scratch_directory.h"
#include "util/error.h"

namespace heapsnoop::tracing {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Spells a stream with a letter for each event: Start, Text, Gauges, OutOfMemory, End.
struct Spelling : events::Sink {
    void accept(const events::Event& event) override {
        if (std::holds_alternative<events::Start>(event)) letters += 'S';
        if (std::holds_alternative<events::Text>(event)) letters += 'T';
        if (std::holds_alternative<events::Gauges>(event)) letters += 'G';
        if (std::holds_alternative<events::OutOfMemory>(event)) letters += 'O';
        if (std::holds_alternative<events::End>(event)) {
            letters += 'E';
            end = std::get<events::End>(event);
        }
    }

    std::string letters;
    events::End end;
};

inline Spelling spell(const std::string& path) {
    Spelling spelling;
    recording::replay(path, spelling);
    return spelling;
}

}  // namespace heapsnoop::tracing
