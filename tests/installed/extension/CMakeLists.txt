cmake_minimum_required(VERSION 3.22)
project(probe LANGUAGES CXX)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${Python_EXECUTABLE} -m lanewise --cmake-dir
                OUTPUT_VARIABLE lanewise_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
find_package(lanewise REQUIRED)

nanobind_add_module(probe probe.cpp)
target_link_libraries(probe PRIVATE lanewise::lanewise)
