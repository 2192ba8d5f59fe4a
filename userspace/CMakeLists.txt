# heapsnoop_layer(NAME LIBRARY...) makes the folder NAME a library. A layer includes only the layers it links.
function(heapsnoop_layer name)
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
    add_library(${name}_layer STATIC ${sources})
    target_link_libraries(${name}_layer PUBLIC ${ARGN})
endfunction()

heapsnoop_layer(util utf8proc)
target_include_directories(util_layer PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR})
target_compile_definitions(util_layer PUBLIC HEAPSNOOP_VERSION="${PROJECT_VERSION}")

add_library(events_layer INTERFACE)
target_link_libraries(events_layer INTERFACE util_layer)

heapsnoop_layer(hotspot events_layer)
heapsnoop_layer(target hotspot_layer helper_image elf z)
heapsnoop_layer(native target_layer dw elf z)
heapsnoop_layer(capture native_layer bpf_skeleton bpf elf z)
heapsnoop_layer(recording events_layer zstd)
heapsnoop_layer(analysis events_layer)
heapsnoop_layer(render analysis_layer z)

file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp)
add_executable(heapsnoop ${commands})
target_link_libraries(heapsnoop PRIVATE capture_layer recording_layer render_layer)
set_target_properties(heapsnoop PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT HEAPSNOOP_SANITIZE)
    target_link_options(heapsnoop PRIVATE -static-pie)
endif()
