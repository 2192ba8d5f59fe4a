add_executable(synthetic_recording main.cpp)
target_link_libraries(synthetic_recording PRIVATE recording_layer)
# Always built, since the benchmark runs as root and must leave nothing of root's in the build.
set_target_properties(synthetic_recording PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(synthetic_recording PRIVATE ${PROJECT_SOURCE_DIR})
