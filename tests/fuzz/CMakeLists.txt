# Each NAME.cpp here is the libFuzzer target fuzz_NAME. tools/fuzz builds and runs one.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(fuzz_${name} ${source})
    target_link_libraries(fuzz_${name} PRIVATE recording_layer render_layer retention_layer)
    target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
