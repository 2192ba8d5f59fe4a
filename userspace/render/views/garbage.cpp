#include "render/views/view_output.h"

namespace heapsnoop::render {

constinit const ViewOutput kGarbageOutput{.view = analysis::View::kGarbage, .title = "Garbage", .is_on_page = true};

}  // namespace heapsnoop::render
