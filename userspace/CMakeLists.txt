# The layers, lowest first. Each can include only the layers that it links, and those below them.
heapsnoop_layer(util utf8proc)
set_source_files_properties(util/fmt_library.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(util_layer PUBLIC HEAPSNOOP_VERSION="${PROJECT_VERSION}")

heapsnoop_layer(events util_layer)

heapsnoop_layer(hotspot events_layer vmstructs_headers protocol_headers)
target_sources(hotspot_layer PRIVATE ${VMSTRUCTS_SOURCES})

heapsnoop_layer(target hotspot_layer helper_image -l:libbpf.a elf z) # the shared libbpf does not export all of its API

heapsnoop_layer(native target_layer dw elf z)

heapsnoop_layer(capture native_layer bpf_skeleton)

heapsnoop_layer(recording events_layer zstd)

heapsnoop_layer(analysis events_layer protocol_headers)

heapsnoop_layer(retention target_layer analysis_layer)
# Its loops run once for each object of a heap, through many small functions.
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT HEAPSNOOP_SANITIZE)
    target_compile_options(retention_layer PRIVATE -O3)
endif()

add_subdirectory(page)
add_subdirectory(protobuf)
heapsnoop_layer(render analysis_layer page_image pprof_fields z)

# The linker warns of dlopen and name look-ups in a static executable. This layer keeps both from loading anything.
heapsnoop_layer(http util_layer boost_url ssl crypto)

heapsnoop_layer(export render_layer http_layer otlp_fields)

heapsnoop_layer(tracing capture_layer recording_layer retention_layer render_layer)

heapsnoop_layer(fleet tracing_layer export_layer re2)

heapsnoop_layer(cli fleet_layer)

add_executable(heapsnoop main.cpp)
target_link_libraries(heapsnoop PRIVATE cli_layer)
set_target_properties(heapsnoop PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT HEAPSNOOP_SANITIZE)
    target_link_options(heapsnoop PRIVATE -static-pie)
endif()
