# Finds LLVM's static libraries and sets `llvm_libraries` and `LLVM_INCLUDE_DIRS`.
set(oldest_llvm 19)

# Debian and Ubuntu keep several versions side by side. The oldest that will do is the one that is tested.
file(GLOB llvm_prefixes /usr/lib/llvm-*)
list(SORT llvm_prefixes COMPARE NATURAL)
set(llvm_hints)
foreach(prefix IN LISTS llvm_prefixes)
  if(prefix MATCHES "llvm-([0-9]+)$" AND CMAKE_MATCH_1 GREATER_EQUAL oldest_llvm)
    list(APPEND llvm_hints ${prefix})
  endif()
endforeach()
find_package(LLVM QUIET CONFIG HINTS ${llvm_hints})

if(NOT LLVM_FOUND OR LLVM_VERSION_MAJOR LESS oldest_llvm)
  set(found "none")
  if(LLVM_FOUND)
    set(found "${LLVM_PACKAGE_VERSION}")
  endif()
  unset(LLVM_DIR CACHE)
  message(FATAL_ERROR
    "lanewise needs LLVM ${oldest_llvm} or later with its static libraries, and found ${found}.\n"
    "On Debian or Ubuntu:\n"
    "  sudo apt-get install llvm-${oldest_llvm}-dev libzstd-dev zlib1g-dev\n"
    "Elsewhere, set LLVM_DIR to the folder that holds LLVMConfig.cmake.")
endif()
if((LLVM_ENABLE_ZSTD AND NOT zstd_FOUND) OR (LLVM_ENABLE_ZLIB AND NOT ZLIB_FOUND))
  message(FATAL_ERROR
    "LLVM's static libraries need zlib and zstd. On Debian or Ubuntu:\n"
    "  sudo apt-get install libzstd-dev zlib1g-dev")
endif()

message(STATUS "Found LLVM ${LLVM_PACKAGE_VERSION}: ${LLVM_DIR}")
llvm_map_components_to_libnames(llvm_libraries orcjit native passes)
