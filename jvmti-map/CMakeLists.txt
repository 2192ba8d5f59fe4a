find_path(JVMTI_INCLUDE jvmti.h HINTS ENV JAVA_HOME PATH_SUFFIXES include REQUIRED
          PATHS /usr/lib/jvm/java-17-openjdk-amd64 /usr/lib/jvm/java-17-openjdk-arm64)

add_library(helper_headers INTERFACE)
target_include_directories(helper_headers INTERFACE ${PROJECT_SOURCE_DIR} arch/${CMAKE_SYSTEM_PROCESSOR})
target_include_directories(helper_headers SYSTEM INTERFACE ${JVMTI_INCLUDE} ${JVMTI_INCLUDE}/linux)

# Linked against nothing: its few libc symbols carry no versions, and bind to whichever libc the JVM has.
heapsnoop_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
list(FILTER sources EXCLUDE REGEX "/image\\.S$")
add_library(helper MODULE ${sources} ${VMSTRUCTS_SOURCES})
target_link_libraries(helper PRIVATE helper_headers)
target_compile_options(helper PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-O2;-fno-exceptions;-fno-rtti;-fno-stack-protector;-fvisibility=hidden;-U_FORTIFY_SOURCE>")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    # Outline atomics need libgcc. TLS descriptors would use up the static TLS that the JVM's other libraries may need.
    target_compile_options(helper PRIVATE -mno-outline-atomics -mtls-dialect=trad)
endif()
target_link_options(helper PRIVATE -nostdlib -Wl,-z,nodelete,-z,now,-z,noexecstack,--hash-style=both)
# As one unit, so that the path of a sample is one stretch of code.
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP core)
set_target_properties(helper PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_target_properties(helper PROPERTIES OUTPUT_NAME heapsnoop LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(image ${CMAKE_CURRENT_BINARY_DIR}/libheapsnoop.so)
add_library(helper_image STATIC image.S)
add_dependencies(helper_image helper)
set_source_files_properties(image.S PROPERTIES OBJECT_DEPENDS ${image} COMPILE_DEFINITIONS HELPER_FILE="${image}")
heapsnoop_offer_headers(helper_image INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
