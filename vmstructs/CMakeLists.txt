# Compiled into the helper and into the loader, each with its own options, so it uses no C++ runtime.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(VMSTRUCTS_SOURCES ${sources} PARENT_SCOPE)

add_library(vmstructs_headers INTERFACE)
heapsnoop_offer_headers(vmstructs_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
