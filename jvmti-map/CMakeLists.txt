find_path(JVMTI_INCLUDE jvmti.h HINTS ENV JAVA_HOME PATHS /usr/lib/jvm/java-17-openjdk-amd64 PATH_SUFFIXES include
          REQUIRED)

# Linked against nothing: its few libc symbols carry no versions, and bind to whichever libc the JVM has.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(helper MODULE ${sources} ${VMSTRUCTS_SOURCES} probes_x86_64.S)
target_include_directories(helper PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(helper SYSTEM PRIVATE ${JVMTI_INCLUDE} ${JVMTI_INCLUDE}/linux)
target_compile_options(helper PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-O2;-fno-exceptions;-fno-rtti;-fno-stack-protector;-fvisibility=hidden;-U_FORTIFY_SOURCE>")
target_link_options(helper PRIVATE -nostdlib -Wl,-z,nodelete,-z,now,-z,noexecstack,--hash-style=both)
# As one unit, so that the path of a sample is one stretch of code.
file(GLOB core CONFIGURE_DEPENDS *.cpp)
set_source_files_properties(${core} PROPERTIES UNITY_GROUP core)
set_target_properties(helper PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_target_properties(helper PROPERTIES OUTPUT_NAME heapsnoop LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(image ${CMAKE_CURRENT_BINARY_DIR}/libheapsnoop.so)
add_library(helper_image STATIC image.S)
add_dependencies(helper_image helper)
set_source_files_properties(image.S PROPERTIES OBJECT_DEPENDS ${image} COMPILE_DEFINITIONS HELPER_FILE="${image}")
heapsnoop_offer_headers(helper_image INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
