find_program(CLANG clang REQUIRED)
find_program(BPFTOOL bpftool PATHS /usr/sbin REQUIRED)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h)
# kernel.h says what the basic programs are.
foreach(name probes exits basic_probes basic_exits relay)
    string(REGEX REPLACE "^basic_" "" source ${name})
    set(variant "")
    if(NOT source STREQUAL name)
        set(variant -DBASIC)
    endif()
    set(kind "")
    if(name STREQUAL exits)
        set(kind --use-loader)
    endif()
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.bpf.o)
    set(skeleton ${CMAKE_CURRENT_BINARY_DIR}/${name}.skel.h)
    add_custom_command(
        OUTPUT ${skeleton}
        COMMAND ${CLANG} -target bpf -mcpu=v3 -O2 -g -Wall -Wextra -Werror -Wno-unused-parameter ${variant}
                -I${PROJECT_SOURCE_DIR} -I${CMAKE_CURRENT_SOURCE_DIR}/arch/${CMAKE_SYSTEM_PROCESSOR}
                -idirafter ${HEAPSNOOP_LIBRARIES}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
                -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -c ${CMAKE_CURRENT_SOURCE_DIR}/${source}.bpf.c -o ${object}.debug
        COMMAND ${BPFTOOL} gen object ${object} ${object}.debug
        COMMAND ${BPFTOOL} gen skeleton ${kind} ${object} name ${name}_bpf > ${skeleton}
        DEPENDS ${source}.bpf.c ${headers})
    list(APPEND skeletons ${skeleton})
endforeach()

add_library(bpf_skeleton STATIC exits_loader.c ${skeletons})
target_include_directories(bpf_skeleton SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(bpf_skeleton PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(bpf_skeleton PRIVATE -Wall -Wextra -Werror)

add_library(protocol_headers INTERFACE)
heapsnoop_offer_headers(protocol_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
