#pragma once

#include <optional>

#include "capture/stacks/id_remapper.h"

namespace heapsnoop::capture {

/// Passes a stream on with only the definitions that its other events use, under ids of its own. Most of the stacks of
/// a thinned stream belong to samples that never appear in it.
class UsedNames : public events::Sink {
public:
    /// `sink` must outlive this.
    explicit UsedNames(events::Sink& sink) : sink_(sink), dictionary_(sink) { restart_input(); }
    UsedNames(const UsedNames&) = delete;
    UsedNames& operator=(const UsedNames&) = delete;

    void accept(const events::Event& event) override;

    /// The ids of the input count from 1 again. Those of the output stay.
    void restart_input();

    const events::Names& input_names() const { return input_; }

private:
    events::Sink& sink_;
    events::Names input_;
    Dictionary dictionary_;
    std::optional<IdRemapper> remapper_;
};

}  // namespace heapsnoop::capture
