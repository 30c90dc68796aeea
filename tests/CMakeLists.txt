find_package(Qt6 6.4 REQUIRED COMPONENTS Test)
find_package(Python3 3.10 COMPONENTS Interpreter)
set(NODEGLASS_REFERENCE_DIR ${PROJECT_SOURCE_DIR}/../shared CACHE PATH "Reference models, for the tests that need them")
set(test_environment NODEGLASS_REFERENCE_DIR=${NODEGLASS_REFERENCE_DIR} QT_QPA_PLATFORM=offscreen)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC nodeglass_core Qt6::Test)
target_compile_definitions(test_support PUBLIC QT_NO_KEYWORDS NODEGLASS_SAMPLES="${PROJECT_SOURCE_DIR}/resources/samples")

# One program for a folder, and one test for each NAME_test.cpp in it.
function(add_suites folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_executable(${folder}_tests ${sources})
    set_target_properties(${folder}_tests PROPERTIES AUTOMOC ON)
    target_link_libraries(${folder}_tests PRIVATE test_support ${ARGN})
    target_precompile_headers(${folder}_tests PRIVATE <QTest> <map> <random> <span> <variant>)
    # Tests spend their time in the library, and Qt Test's macros are slow to optimise.
    target_compile_options(${folder}_tests PRIVATE -O0)
    foreach(source ${sources})
        if(source MATCHES "([a-z_]+)_test.cpp$")
            add_test(NAME ${folder}.${CMAKE_MATCH_1} COMMAND ${folder}_tests ${CMAKE_MATCH_1})
            set_tests_properties(${folder}.${CMAKE_MATCH_1} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT "${test_environment}")
        endif()
    endforeach()
endfunction()

add_suites(core)

# Without Qt, so that platform/windows.sh can build them for Windows too.
file(GLOB platform CONFIGURE_DEPENDS platform/*.cpp)
combine_sources(combined ${platform})
add_executable(platform_tests ${combined})
target_link_libraries(platform_tests PRIVATE nodeglass_core)
target_compile_options(platform_tests PRIVATE -O0)
add_library(platform_sample MODULE platform/library/sample.cpp)
set_target_properties(platform_sample PROPERTIES CXX_VISIBILITY_PRESET default)
add_dependencies(platform_tests platform_sample)
add_test(NAME core.platform COMMAND platform_tests $<TARGET_FILE:platform_sample>)

file(GLOB released CONFIGURE_DEPENDS released/library/*.cpp)
add_executable(released_library ${released})
target_link_libraries(released_library PRIVATE nodeglass_core)
target_compile_options(released_library PRIVATE -O0)
add_test(NAME released.library
         COMMAND released_library ${CMAKE_CURRENT_SOURCE_DIR}/released/fixtures ${CMAKE_CURRENT_BINARY_DIR}/released)

# Without libFuzzer it is only compiled, so that it cannot rot.
if(NODEGLASS_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    add_executable(fuzz fuzz/targets.cpp)
    target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
    add_library(fuzz OBJECT fuzz/targets.cpp)
endif()
target_link_libraries(fuzz PRIVATE nodeglass_core)
if(NOT NODEGLASS_WINDOW)
    return()
endif()
add_suites(ui nodeglass_ui)
set_source_files_properties(ui/released_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            NODEGLASS_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/released/fixtures")

add_executable(frame_benchmark benchmarks/frame_benchmark.cpp)
target_link_libraries(frame_benchmark PRIVATE nodeglass_ui nodeglass_allocator)

file(GLOB scripts CONFIGURE_DEPENDS cli/*_test.py released/*_test.py)
set(script_environment NODEGLASS=$<TARGET_FILE:nodeglass> PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/cli PYTHONDONTWRITEBYTECODE=1)
foreach(script ${scripts})
    string(REGEX REPLACE ".*/([a-z]+)/([a-z_]+)_test.py$" "\\1.\\2" name ${script})
    add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} ${script})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
                         ENVIRONMENT "${test_environment};${script_environment}")
    if(NOT Python3_FOUND)
        set_tests_properties(${name} PROPERTIES DISABLED ON)
    endif()
endforeach()
