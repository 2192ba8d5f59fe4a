find_package(GTest REQUIRED)

# One test program for each layer that has a folder here.
foreach(layer util hotspot target capture recording analysis render fleet)
    file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
    if(sources)
        add_executable(${layer}_test ${sources})
        target_link_libraries(${layer}_test PRIVATE ${layer}_layer GTest::gmock GTest::gtest_main)
        target_compile_definitions(${layer}_test PRIVATE HEAPSNOOP_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
    endif()
endforeach()

# Checkpoints are judged by what a report makes of them.
target_link_libraries(capture_test PRIVATE analysis_layer recording_layer)
