# combine_sources(RESULT SOURCE...) sets RESULT to one generated source for each folder, which includes those of that
# folder. Their headers and templates are then compiled once, which more than halves the time of a build. So a name
# that is private to a file must be unique in its folder, and among the folders that share_source() joins.
function(combine_sources result)
    set(folders)
    foreach(source ${ARGN})
        # Its enumerators would hide types, such as Shape, from the sources that follow.
        file(STRINGS ${source} opened_enums REGEX "^using enum")
        set(place first)
        if(opened_enums)
            set(place last)
        endif()
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        if(DEFINED shared_source_of_${folder})
            set(folder ${shared_source_of_${folder}})
        endif()
        list(APPEND folders ${folder})
        string(APPEND ${place}_${folder} "#include \"${source}\" // NOLINT(bugprone-suspicious-include)\n")
    endforeach()
    list(REMOVE_DUPLICATES folders)
    set(combined)
    foreach(folder ${folders})
        set(file ${PROJECT_BINARY_DIR}/combined/${folder}.cpp)
        file(CONFIGURE OUTPUT ${file} CONTENT "${first_${folder}}${last_${folder}}" @ONLY)
        list(APPEND combined ${file})
    endforeach()
    set_source_files_properties(${combined} PROPERTIES SKIP_AUTOMOC ON)
    set(${result} ${combined} PARENT_SCOPE)
endfunction()

# share_source(NAME FOLDER...) makes one source of these folders of the present one. Each more source costs seconds,
# for the same templates again.
macro(share_source name)
    cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE here)
    foreach(folder ${ARGN})
        set(shared_source_of_${here}/${folder} ${here}/${name})
    endforeach()
endmacro()

# For code in which little time is spent, which then compiles in half the time, and for code that only calls other code.
# Clang would refuse the precompiled header. Without these passes GCC warns falsely of strings and lists.
# A source that includes fmt is optimised fully all the same: its pragmas bring back the precompiled header's options.
set(skipped_passes dse forward-propagate if-conversion inline-functions-called-once ipa-modref ipa-reference
                   move-loop-invariants shrink-wrap thread-jumps tree-ccp tree-ch tree-dominator-opts tree-dse tree-fre
                   tree-loop-optimize tree-pta tree-reassoc tree-sink tree-sra)
list(TRANSFORM skipped_passes PREPEND -fno-)
set(light_options -O1 ${skipped_passes} -Wno-array-bounds -Wno-dangling-pointer)
set(is_gcc_release "$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>")
set(light_optimisation "$<${is_gcc_release}:${light_options}>")
set(least_optimisation "$<${is_gcc_release}:-Og>")
# By default GCC spends a tenth of a combined source's time on collecting garbage.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=600000>")
