# Reading the standard headers once takes about a quarter off a build. A unity build reads them seldom enough already.
option(LANEWISE_PRECOMPILE_HEADERS "Precompile the headers of the standard library, LLVM and nanobind" OFF)

# Further arguments are headers besides the standard ones.
function(precompile_headers target)
  if(NOT LANEWISE_PRECOMPILE_HEADERS OR CMAKE_UNITY_BUILD)
    return()
  endif()
  target_precompile_headers(${target} PRIVATE ${ARGN} <algorithm> <array> <atomic> <chrono> <cmath> <deque> <functional>
                            <map> <memory> <mutex> <optional> <set> <span> <string> <unordered_map> <variant> <vector>)
  # The result is then the same each time, so ccache can go on serving the files that use it.
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()
