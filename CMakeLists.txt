cmake_minimum_required(VERSION 3.22)
project(lanewise VERSION 0.1.0 LANGUAGES C CXX)

option(LANEWISE_WERROR "Treat compiler warnings as errors" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# GCC 12 raises this one falsely inside the standard library's variant, optional and shared_ptr.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
if(LANEWISE_WERROR)
  add_compile_options(-Werror)
endif()

# A development build puts its libraries beside the Python sources, which then run in place. A wheel installs them.
if(NOT SKBUILD)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/python/lanewise)
endif()

include(cmake/llvm.cmake)
find_package(Threads REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cpp)
add_library(lanewise SHARED ${core_sources})
target_include_directories(lanewise PUBLIC include src)
target_include_directories(lanewise SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(lanewise PRIVATE LANEWISE_VERSION="${PROJECT_VERSION}")
target_compile_options(lanewise PRIVATE -fno-semantic-interposition)
target_link_libraries(lanewise PRIVATE ${llvm_libraries} Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(lanewise PRIVATE -Wl,--gc-sections -Wl,--as-needed -Wl,--build-id
                    -Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(lanewise PROPERTIES LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)
install(TARGETS lanewise LIBRARY DESTINATION lanewise)
# These name LLVM's types, and only the library itself calls them.
file(GLOB_RECURSE llvm_sources src/codegen/llvm/*.cpp)
set_source_files_properties(${llvm_sources} PROPERTIES COMPILE_OPTIONS -fvisibility=hidden)

file(GLOB_RECURSE binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
if(binding_sources)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_STRIP_TRAILING_WHITESPACE
                  OUTPUT_VARIABLE nanobind_ROOT)
  find_package(nanobind CONFIG REQUIRED)
  nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${binding_sources})
  target_link_libraries(_core PRIVATE lanewise)
  set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS _core LIBRARY DESTINATION lanewise)
endif()

include(cmake/package.cmake)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/core/*.cpp)
if(test_sources AND NOT SKBUILD)
  find_package(GTest REQUIRED)
  add_executable(core_tests EXCLUDE_FROM_ALL ${test_sources})
  # The code under test is in the library. Optimising the tests would only slow their build.
  target_compile_options(core_tests PRIVATE -O0)
  set_source_files_properties(${test_sources} PROPERTIES COMPILE_DEFINITIONS TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(core_tests PRIVATE lanewise GTest::gtest_main GTest::gmock)
  include(cmake/sanitizers.cmake)
endif()
