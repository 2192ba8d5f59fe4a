# CPack reads this once for each generator.
list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
if(CPACK_GENERATOR STREQUAL DEB)
    set(CPACK_INSTALL_CMAKE_PROJECTS ${build} heapsnoop system / ${build} heapsnoop debian /)
else()
    set(CPACK_INSTALL_CMAKE_PROJECTS ${build} heapsnoop portable /)
endif()
