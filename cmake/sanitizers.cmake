# The core's tests as programs built with sanitizers, and the targets `sanitize` and `sanitize-quick` that run them.

# The sources and tests in which threads meet.
set(threaded_sources src/backends/cpu src/runtime src/support src/trace)
set(threaded_tests tests/core/runtime)

# From an archive the linker takes only what is missing, so of each template it keeps the instrumented copy.
add_library(plain_objects STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:lanewise> $<TARGET_OBJECTS:llvm_codegen>)
target_link_libraries(plain_objects PRIVATE $<TARGET_PROPERTY:lanewise,LINK_LIBRARIES>)

# Instruments the C++ files under FOLDERS, and takes the rest of the library as it is.
function(add_sanitized_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" SANITIZERS FOLDERS)
  list(TRANSFORM given_FOLDERS APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  list(REMOVE_ITEM sources ${other_sources})
  add_executable(${name} EXCLUDE_FROM_ALL ${sources})
  unite_by_folder(${name})
  # Or clang-tidy would check each source once more.
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:lanewise,INCLUDE_DIRECTORIES>)
  target_include_directories(${name} SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  target_compile_definitions(${name} PRIVATE $<TARGET_PROPERTY:lanewise,COMPILE_DEFINITIONS>
                             $<TARGET_PROPERTY:core_tests,COMPILE_DEFINITIONS>)
  target_compile_options(${name} PRIVATE -O0 -g1 -fPIC -fsanitize=${given_SANITIZERS} -fno-sanitize-recover=all)
  # This check reads the bytes before each function that is called through a pointer, and generated code has none.
  target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
  target_precompile_headers(${name} PRIVATE <algorithm> <atomic> <chrono> <complex> <deque> <functional> <map>
                            <memory> <mutex> <optional> <set> <span> <thread> <unordered_map> <variant>)
  target_link_options(${name} PRIVATE -fsanitize=${given_SANITIZERS} -Wl,--build-id -Wl,--gc-sections)
  target_link_libraries(${name} PRIVATE plain_objects GTest::gtest_main GTest::gmock)
endfunction()

add_sanitized_tests(core_tests_address SANITIZERS address,undefined FOLDERS src tests/core)
add_sanitized_tests(runtime_tests_address SANITIZERS address,undefined FOLDERS ${threaded_sources} ${threaded_tests})
add_sanitized_tests(runtime_tests_thread SANITIZERS thread FOLDERS ${threaded_sources} ${threaded_tests})

# LLVM's libraries are not instrumented, so what its headers poison they would not unpoison. A fixed number of
# workers gives every machine the same contention.
set(with_sanitizer_options ${CMAKE_COMMAND} -E env LANEWISE_THREADS=4 LANEWISE_CACHE_DIR=
    UBSAN_OPTIONS=print_stacktrace=1 ASAN_OPTIONS=allow_user_poisoning=0
    "TSAN_OPTIONS=halt_on_error=1:suppressions='${PROJECT_SOURCE_DIR}/tests/core/thread_sanitizer.supp'")

function(add_sanitizer_run name address_tests)
  add_custom_target(${name} USES_TERMINAL VERBATIM
                    COMMAND ${with_sanitizer_options} $<TARGET_FILE:${address_tests}> --gtest_brief=1 ${ARGN}
                    COMMAND ${with_sanitizer_options} $<TARGET_FILE:runtime_tests_thread> --gtest_brief=1 ${ARGN})
endfunction()

add_sanitizer_run(sanitize core_tests_address --gtest_shuffle --gtest_repeat=3)
add_sanitizer_run(sanitize-quick runtime_tests_address)
