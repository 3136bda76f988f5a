cmake_minimum_required(VERSION 3.22)
project(parts LANGUAGES C CXX CUDA)
find_package(CUDAToolkit REQUIRED)

add_library(parts STATIC one/part.cu two/part.cu)
add_executable(app main.cpp devices.c)
set_target_properties(parts PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_STANDARD 17)
target_link_libraries(app PRIVATE parts CUDA::cudart CUDA::cuda_driver CUDA::cublas CUDA::curand)
