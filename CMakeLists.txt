cmake_minimum_required(VERSION 3.25)
project(heapsnoop VERSION 0.1.0 LANGUAGES C CXX ASM)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

option(HEAPSNOOP_TESTS "Build the C++ tests" OFF)
option(HEAPSNOOP_FUZZ "Instrument userspace/ for libFuzzer; needs clang" OFF)
set(HEAPSNOOP_SANITIZE "" CACHE STRING "Sanitizers for userspace/ and its tests, such as address,undefined; needs clang")

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Werror;-Wno-missing-field-initializers>")
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    # The helper's tables are constant-initialised, and larger than clang's default limit for that.
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fconstexpr-steps=10000000;-fsized-deallocation>")
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    # Characters and arithmetic as on x86-64, so that a recording gives the same report on both.
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsigned-char;-ffp-contract=off;-Wno-psabi>")
endif()

include(cmake/layers.cmake)
add_subdirectory(bpf)
add_subdirectory(vmstructs)
add_subdirectory(jvmti-map)

# Everything above runs in the kernel or in a JVM, where no sanitizer runtime is loaded.
if(HEAPSNOOP_SANITIZE)
    add_compile_options(-fsanitize=${HEAPSNOOP_SANITIZE} -fno-sanitize-recover=all -g1 -O0)
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/cmake/sanitizer-ignores.txt>")
    add_link_options(-fsanitize=${HEAPSNOOP_SANITIZE})
endif()
if(HEAPSNOOP_FUZZ)
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=fuzzer-no-link;-O1>")
endif()

add_subdirectory(userspace)
add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
add_subdirectory(tests/synthetic)
if(HEAPSNOOP_TESTS)
    add_subdirectory(tests/unit)
endif()

include(cmake/install.cmake)
