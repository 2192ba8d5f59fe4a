# The parts of the helper that run without a JVM, with their tests, as one translation unit.
heapsnoop_sources(sources ${PROJECT_SOURCE_DIR}/jvmti-map)
list(FILTER sources INCLUDE REGEX "/jvmti-map/(liveness/|sampling/|off_heap/byte_sampler|hotspot/(draws|heap))")
file(GLOB tests CONFIGURE_DEPENDS *.cpp)

function(helper_tests name)
    add_executable(${name} ${sources} ${tests})
    target_link_libraries(${name} PRIVATE helper_headers GTest::gmock GTest::gtest_main)
    target_compile_options(${name} PRIVATE ${ARGN})
    target_link_options(${name} PRIVATE ${ARGN})
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                                             RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/unit)
endfunction()

helper_tests(helper_test)
if(HEAPSNOOP_SANITIZE)
    # TSan does not model fences. Here they order reads of the JVM's memory, which it does not see.
    helper_tests(helper_tsan_test -fno-sanitize=all -fsanitize=thread)
endif()
