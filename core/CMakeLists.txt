find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GRAPHVIZ REQUIRED IMPORTED_TARGET libgvc libcgraph)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
# It is loaded when a file needs it, by the name that has only its major version.
pkg_check_modules(LIBZIP REQUIRED libzip)
file(REAL_PATH ${pkgcfg_lib_LIBZIP_zip} libzip_file)
cmake_path(GET libzip_file FILENAME libzip_file)
string(REGEX REPLACE "([0-9]+)(\\.[0-9]+)+" "\\1" libzip_file ${libzip_file})
pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(FMT REQUIRED IMPORTED_TARGET fmt)
pkg_check_modules(PROTOBUF REQUIRED protobuf)
# Only its headers: the library is loaded when a file needs it, since that takes longer than most commands.
pkg_check_modules(HDF5 REQUIRED hdf5)
find_package(pugixml REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_library(FLATBUFFERS_LIBRARY flatbuffers REQUIRED)
# Loading these would add a quarter to each start, so a program takes what it needs from their archives. A module cannot.
find_library(PROTOBUF_ARCHIVE NAMES libprotobuf.a protobuf REQUIRED)
find_library(FLATBUFFERS_ARCHIVE NAMES libflatbuffers.a flatbuffers REQUIRED)
find_library(RE2_ARCHIVE NAMES libre2.a re2 REQUIRED)
set(is_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
set(archives "$<${is_program}:${PROTOBUF_ARCHIVE};${FLATBUFFERS_ARCHIVE};${RE2_ARCHIVE}>"
             "$<$<NOT:${is_program}>:${PROTOBUF_LINK_LIBRARIES};${FLATBUFFERS_LIBRARY}>")
find_library(GRAPHVIZ_DOT_PLUGIN gvplugin_dot_layout HINTS ${GRAPHVIZ_libgvc_LIBDIR}/graphviz REQUIRED)

# The operator table is compiled in, so that the library needs no file at run time.
set(operator_table ${PROJECT_SOURCE_DIR}/resources/operators/onnx.tsv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${operator_table})
file(READ ${operator_table} OPERATOR_TABLE)
configure_file(ops/op_table_text.cpp.in op_table_text.cpp @ONLY)
set(operator_help ${PROJECT_SOURCE_DIR}/resources/operators/help.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${operator_help})
file(READ ${operator_help} OPERATOR_HELP)
configure_file(ops/help_text.cpp.in help_text.cpp @ONLY)

file(GLOB runtime_tables CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/runtimes/*.tsv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${runtime_tables})
foreach(table ${runtime_tables})
    get_filename_component(name ${table} NAME_WE)
    file(READ ${table} text)
    string(APPEND RUNTIME_TABLES "{\"${name}\", R\"table(${text})table\"},")
endforeach()
set(worker ${CMAKE_CURRENT_SOURCE_DIR}/run/worker.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${worker})
file(READ ${worker} WORKER_SCRIPT)
configure_file(run/worker_text.cpp.in worker_text.cpp @ONLY)
configure_file(runtimes/tables.cpp.in runtime_tables.cpp @ONLY)

# These have options of their own.
file(GLOB apart CONFIGURE_DEPENDS fast/vectors_*.cpp formats/keras/hdf5_worker.cpp io/libzip.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${apart} ${CMAKE_CURRENT_SOURCE_DIR}/platform/huge_pages_linux.cpp)
share_source(data base graph ops)
share_source(inference cost meaning shapes)
share_source(findings analysis diff formats search)
share_source(rewriting rewrite simplify)
share_source(drawing layout scene view)
share_source(formats/layers formats/caffe formats/coreml formats/darknet formats/keras formats/ncnn formats/paddle
             formats/tensorrt)
share_source(formats/programs formats/checkpoint formats/dot formats/executorch formats/hlo formats/mlir formats/numpy
             formats/pytorch formats/tensorflow formats/torchscript)
share_source(formats/graphs formats/explorer formats/gguf formats/nnvm formats/onnx_text formats/openvino formats/ort
             formats/rlx formats/safetensors formats/tflite)
share_source(changes convert edit fuse)
share_source(answers api overlay report run runtimes)
combine_sources(combined ${sources})
add_library(nodeglass_core STATIC ${combined} ${apart} ${CMAKE_CURRENT_BINARY_DIR}/op_table_text.cpp
                                  ${CMAKE_CURRENT_BINARY_DIR}/help_text.cpp ${CMAKE_CURRENT_BINARY_DIR}/runtime_tables.cpp
                                  ${CMAKE_CURRENT_BINARY_DIR}/worker_text.cpp)
# These spend their time in the folders below them.
list(FILTER combined INCLUDE REGEX "/core/(formats/.*|answers|changes|codec|match|rewriting)\\.cpp$")
list(FILTER combined EXCLUDE REGEX "/onnx\\.cpp$")
set_source_files_properties(${combined} PROPERTIES COMPILE_OPTIONS "${light_optimisation}")

# GCC 12 warns within its own AVX-512 header.
set(vector_options -O3 -fno-math-errno -fno-trapping-math -ffp-contract=fast -Wno-uninitialized)
set_source_files_properties(fast/vectors_plain.cpp fast/vectors_avx2.cpp fast/vectors_avx512.cpp PROPERTIES
                            SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "${vector_options}")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set_property(SOURCE fast/vectors_avx2.cpp APPEND PROPERTY COMPILE_OPTIONS -mavx2 -mfma)
    set_property(SOURCE fast/vectors_avx512.cpp APPEND PROPERTY COMPILE_OPTIONS -mavx512f -mavx512dq -mfma)
endif()
set_source_files_properties(formats/keras/hdf5_worker.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${HDF5_INCLUDE_DIRS}")
set_source_files_properties(io/libzip.cpp PROPERTIES COMPILE_DEFINITIONS NODEGLASS_LIBZIP="${libzip_file}")
target_include_directories(nodeglass_core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(nodeglass_core SYSTEM PRIVATE ${FLATBUFFERS_INCLUDE_DIR} ${LIBZIP_INCLUDE_DIRS})
target_compile_features(nodeglass_core PUBLIC cxx_std_20)
target_link_libraries(nodeglass_core PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json Threads::Threads
                                             PkgConfig::GRAPHVIZ ${GRAPHVIZ_DOT_PLUGIN} "${archives}" PkgConfig::RE2
                                             PkgConfig::ICU PkgConfig::FMT pugixml::pugixml ${CMAKE_DL_LIBS})
target_precompile_headers(nodeglass_core PRIVATE <algorithm> <cmath> <functional> <map> <memory> <numeric> <optional> <set>
                                                 <span> <string> <unordered_map> <unordered_set> <variant> <vector>)

# What a program needs besides the installed library.
set(NODEGLASS_LINKED_LIBRARIES ${GRAPHVIZ_LINK_LIBRARIES} ${GRAPHVIZ_DOT_PLUGIN} ${RE2_LINK_LIBRARIES}
                               ${ICU_LINK_LIBRARIES} ${FMT_LINK_LIBRARIES} ${PROTOBUF_LINK_LIBRARIES}
                               ${FLATBUFFERS_LIBRARY} ${CMAKE_DL_LIBS} PARENT_SCOPE)
