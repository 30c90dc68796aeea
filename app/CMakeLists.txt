find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
combine_sources(combined ${sources})
add_library(nodeglass_commands STATIC ${combined})
target_link_libraries(nodeglass_commands PUBLIC nodeglass_core PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(nodeglass_commands PRIVATE NODEGLASS_VERSION="${PROJECT_VERSION}")
target_compile_options(nodeglass_commands PRIVATE "${least_optimisation}")

# It saves a fifth of the time on a large model. A sanitizer brings its own allocator, and a wheel has no library.
add_library(nodeglass_allocator INTERFACE)
find_library(MIMALLOC_LIBRARY mimalloc)
if(MIMALLOC_LIBRARY AND NOT SKBUILD AND NOT NODEGLASS_SANITIZE AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    target_link_libraries(nodeglass_allocator INTERFACE ${MIMALLOC_LIBRARY})
    target_sources(nodeglass_allocator INTERFACE ${PROJECT_SOURCE_DIR}/core/platform/huge_pages_linux.cpp)
    target_compile_definitions(nodeglass_allocator INTERFACE
                               NODEGLASS_HUGE_SEGMENTS=$<IF:$<STREQUAL:$<TARGET_PROPERTY:NAME>,nodeglass>,6,2>)
endif()
target_link_libraries(nodeglass_commands INTERFACE nodeglass_allocator)

add_executable(nodeglass console/main.cpp)
target_link_libraries(nodeglass PRIVATE nodeglass_commands)
# Graphviz keeps its dot plugin outside the usual folders.
set_target_properties(nodeglass PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
if(SKBUILD)
    install(TARGETS nodeglass DESTINATION ${SKBUILD_SCRIPTS_DIR})
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS desktop/*.cpp)
combine_sources(combined ${sources})
add_executable(nodeglass-window ${combined})
target_link_libraries(nodeglass-window PRIVATE nodeglass_commands nodeglass_ui)
target_compile_options(nodeglass-window PRIVATE "${least_optimisation}")
set_target_properties(nodeglass-window PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(nodeglass nodeglass-window)
