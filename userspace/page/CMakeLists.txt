# Fetches the libraries of package-lock.json into the build directory, and bundles them with src/ into one page.
find_program(NODE node REQUIRED)
find_program(NPM npm REQUIRED)

set(installed ${CMAKE_CURRENT_BINARY_DIR}/node_modules/.package-lock.json)
set(manifests ${CMAKE_CURRENT_SOURCE_DIR}/package.json ${CMAKE_CURRENT_SOURCE_DIR}/package-lock.json)
add_custom_command(
    OUTPUT ${installed}
    COMMAND ${CMAKE_COMMAND} -E copy ${manifests} .
    COMMAND ${NPM} ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error
    DEPENDS ${manifests}
    COMMENT "Fetching the page's libraries")

file(GLOB sources CONFIGURE_DEPENDS src/*)
set(page ${CMAKE_CURRENT_BINARY_DIR}/page.html)
add_custom_command(
    OUTPUT ${page}
    COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/bundle.js
    DEPENDS ${installed} ${sources} bundle.js
    COMMENT "Bundling the page")

add_library(page_image STATIC image.S ${page})
set_source_files_properties(image.S PROPERTIES OBJECT_DEPENDS ${page} COMPILE_DEFINITIONS PAGE_FILE="${page}")
heapsnoop_offer_headers(page_image INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
