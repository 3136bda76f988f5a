# With CMAKE_UNITY_BUILD, which the Makefile sets, each folder of a target compiles as one file, so the headers are read only once.
function(unite_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX \\.cpp$)
  foreach(source ${sources})
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
    # A folder's files for CUDA and for OpenCL mirror each other name for name, so they stay apart.
    string(REGEX MATCH "^.*/(cuda|opencl)?" group ${path})
    string(MAKE_C_IDENTIFIER ${group} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
