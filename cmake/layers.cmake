# heapsnoop_sources(VARIABLE FOLDER) lists the sources under FOLDER. Of those in an arch/ folder it takes the ones for
# the CPU that is built for.
function(heapsnoop_sources variable folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.S)
    set(for_this_cpu ${sources})
    list(FILTER sources EXCLUDE REGEX "^${folder}/(.*/)?arch/")
    list(FILTER for_this_cpu INCLUDE REGEX "/arch/${CMAKE_SYSTEM_PROCESSOR}/")
    set(${variable} ${sources} ${for_this_cpu} PARENT_SCOPE)
endfunction()

# heapsnoop_offer_headers(TARGET SCOPE FOLDER) lets whatever links TARGET include "FOLDER/...", and none of its
# neighbours. So an include that goes against the layers does not compile.
function(heapsnoop_offer_headers target scope folder)
    get_filename_component(name ${folder} NAME)
    set(root ${PROJECT_BINARY_DIR}/include/${target})
    file(MAKE_DIRECTORY ${root})
    file(CREATE_LINK ${folder} ${root}/${name} SYMBOLIC)
    target_include_directories(${target} ${scope} ${root})
endfunction()

# heapsnoop_layer(NAME LIBRARY...) makes the folder NAME the library NAME_layer. Most of the compiler's time goes to
# library headers, so the layer is one translation unit. For quick rebuilds, with the build type None each subfolder is.
function(heapsnoop_layer name)
    heapsnoop_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/${name})
    add_library(${name}_layer STATIC ${sources})
    target_link_libraries(${name}_layer PUBLIC ${ARGN})
    heapsnoop_offer_headers(${name}_layer PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/${name})
    set_target_properties(${name}_layer PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    foreach(source ${sources})
        get_filename_component(folder ${source} DIRECTORY)
        get_filename_component(group ${folder} NAME)
        if(NOT CMAKE_BUILD_TYPE STREQUAL None OR CMAKE_CROSSCOMPILING)
            set(group ${name})
        endif()
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()
