#include "render/views/view_output.h"

namespace heapsnoop::render {

constinit const ViewOutput kAllocOutput{
    .view = analysis::View::kAlloc,
    .without_deaths = ViewOutput::WithoutDeaths::kAll,
    .title = "Allocated",
    .basis = [](const analysis::Report&) { return std::string(); },
    .pprof_type = ViewOutput::PprofType::kAllocated,
    .is_on_page = true,
};

}  // namespace heapsnoop::render
