// How links and chains are spelt. Nothing here is escaped.
#pragma once

#include "events/retention.h"

namespace heapsnoop::render {

/// "Node" from "java.util.HashMap$Node". Anonymous classes and lambdas keep their outer class.
std::string short_class_name(std::string_view name);

/// "HashMap.table", "thread main".
std::string link_label(const events::Link& link);
/// The links of a branch and of those above it, root first.
std::vector<std::string> path_labels(const events::Retention& retention, uint32_t branch);

/// "static Sessions.byId -> HashMap.table -> Node.value"
std::string chain_label(const events::Chain& chain);
/// The same without the names of threads and ThreadLocals, which tell chains of one shape apart.
std::string chain_shape(events::Chain chain);

/// The sum of the top branches.
events::Amount heap_in_use(const events::Retention& retention);

struct HeapPart {
    std::string label;  // "only through soft references"
    uint64_t bytes = 0;
};

/// What the heap in use is made of. The first part is what is strongly held.
std::vector<HeapPart> heap_parts(const events::Retention& retention);

}  // namespace heapsnoop::render
