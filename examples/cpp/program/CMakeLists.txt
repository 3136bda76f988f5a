cmake_minimum_required(VERSION 3.22)
project(poisson LANGUAGES CXX)

find_package(lanewise REQUIRED)
add_executable(poisson poisson.cpp)
target_link_libraries(poisson PRIVATE lanewise::lanewise)
