#pragma once

#include "analysis/task_batches.h"
#include "util/json.h"

namespace heapsnoop::render {

/// Writes the page around its data. The output is called on another thread.
class PageWriter : public JsonWriter {
public:
    static void write_page(const Output& out, const std::function<void(PageWriter&)>& write_members);

    /// A member that the other thread encodes, while this one goes on. What it reads must not change meanwhile.
    void object_aside(Name name, std::function<void(JsonWriter&)> write_members);

private:
    explicit PageWriter(const Output& out);

    void write_escaped(std::string_view piece) const;

    const Output& out_;
    analysis::TaskBatches batches_;
};

}  // namespace heapsnoop::render
