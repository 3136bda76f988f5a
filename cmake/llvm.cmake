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

# No manylinux policy lets a wheel take zstd from the system. Link it in, where its archive can go into a library.
if(LLVM_ENABLE_ZSTD AND TARGET zstd::libzstd_shared AND TARGET zstd::libzstd_static)
  include(CheckFunctionExists)
  set(CMAKE_REQUIRED_FLAGS -fPIC)
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared -Wl,--exclude-libs,ALL)
  set(CMAKE_REQUIRED_LIBRARIES zstd::libzstd_static)
  check_function_exists(ZSTD_compress zstd_can_be_linked_in)
  unset(CMAKE_REQUIRED_FLAGS)
  unset(CMAKE_REQUIRED_LINK_OPTIONS)
  unset(CMAKE_REQUIRED_LIBRARIES)
  if(zstd_can_be_linked_in)
    get_target_property(zstd_archive zstd::libzstd_static IMPORTED_LOCATION)
    set_target_properties(zstd::libzstd_shared PROPERTIES IMPORTED_LOCATION ${zstd_archive})
  endif()
endif()

message(STATUS "Found LLVM ${LLVM_PACKAGE_VERSION}: ${LLVM_DIR}")
llvm_map_components_to_libnames(llvm_libraries orcjit native passes)
