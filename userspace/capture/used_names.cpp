#include "capture/used_names.h"

namespace heapsnoop::capture {

void UsedNames::accept(const events::Event& event) {
    const auto take = [&]<typename Event>(const Event& one) {
        if constexpr (requires { input_.define(one); }) {
            input_.define(one);
        } else if constexpr (requires(Event copy) { remapper_->remap(copy); }) {
            Event copy = one;
            remapper_->remap(copy);
            sink_.accept(copy);
        } else {
            sink_.accept(event);
        }
    };
    std::visit(take, event);
}

void UsedNames::restart_input() {
    input_ = events::Names();
    remapper_.emplace(input_, dictionary_);
}

}  // namespace heapsnoop::capture
