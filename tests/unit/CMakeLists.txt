find_package(GTest REQUIRED)

add_subdirectory(helper)

# One test program for each layer that has a folder here, as one translation unit.
foreach(layer util events hotspot target native capture recording analysis retention tracing render export fleet)
    file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
    if(sources)
        add_executable(${layer}_test ${sources})
        target_link_libraries(${layer}_test PRIVATE ${layer}_layer GTest::gmock GTest::gtest_main)
        target_compile_definitions(${layer}_test PRIVATE HEAPSNOOP_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
        target_include_directories(${layer}_test PRIVATE ${PROJECT_SOURCE_DIR})
        set_target_properties(${layer}_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    endif()
endforeach()

# Checkpoints are judged by what a report makes of them.
target_link_libraries(capture_test PRIVATE analysis_layer recording_layer)
