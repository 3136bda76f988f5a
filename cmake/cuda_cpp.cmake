# CUDA C++: the compiler and the runtime library, in a folder that has the shape of a CUDA toolkit. It is the Python
# package lanewise_cpp, which lies beside lanewise: in place, and as the second wheel (the component `cpp`).
if(SKBUILD)
  set(toolkit ${PROJECT_BINARY_DIR}/lanewise_cpp)
else()
  set(toolkit ${PROJECT_SOURCE_DIR}/python/lanewise_cpp)
endif()

set(clang_resources ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR})
set(clang_libraries)
foreach(name CodeGen Frontend Driver Parse Serialization Sema APINotes Analysis ASTMatchers Edit AST Lex Basic
             Support)
  set(library ${LLVM_LIBRARY_DIR}/libclang${name}.a)
  if(NOT EXISTS ${library})
    message(FATAL_ERROR "lanewise needs Clang's static libraries, and ${library} is missing. On Debian or Ubuntu:\n"
                        "  sudo apt-get install libclang-${LLVM_VERSION_MAJOR}-dev")
  endif()
  list(APPEND clang_libraries ${library})
endforeach()
llvm_map_components_to_libnames(clangs_llvm_libraries native passes coverage frontenddriver frontendhlsl frontendopenmp
                                bitwriter linker option windowsdriver)
# By its path, since on Debian its target asks for a plugin from another package.
list(APPEND clang_libraries ${LLVM_LIBRARY_DIR}/libLLVMLTO.a)

function(add_to_toolkit target)
  unite_by_folder(${target})
  target_link_libraries(${target} PRIVATE lanewise Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE -Wl,--gc-sections -Wl,--as-needed -Wl,--build-id)
  target_compile_definitions(${target} PRIVATE LANEWISE_VERSION="${PROJECT_VERSION}")
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${toolkit}/bin LIBRARY_OUTPUT_DIRECTORY ${toolkit}/lib64
                        INSTALL_RPATH $ORIGIN/../../lanewise)
  install(TARGETS ${target} RUNTIME DESTINATION lanewise_cpp/bin COMPONENT cpp
          LIBRARY DESTINATION lanewise_cpp/lib64 COMPONENT cpp)
endfunction()

file(GLOB openmp_sources src/nvcc/openmp/*.cpp)
list(REMOVE_ITEM nvcc_sources ${openmp_sources})
add_library(lanewise_openmp STATIC ${openmp_sources})
target_include_directories(lanewise_openmp PRIVATE src)
set_target_properties(lanewise_openmp PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                      ARCHIVE_OUTPUT_DIRECTORY ${toolkit}/lib64)
install(TARGETS lanewise_openmp ARCHIVE DESTINATION lanewise_cpp/lib64 COMPONENT cpp)

add_executable(lanewise-nvcc ${nvcc_sources})
add_to_toolkit(lanewise-nvcc)
precompile_headers(lanewise-nvcc <clang/AST/AST.h>)
target_include_directories(lanewise-nvcc SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(lanewise-nvcc PRIVATE ${clang_libraries} ${clangs_llvm_libraries})
set_target_properties(lanewise-nvcc PROPERTIES OUTPUT_NAME nvcc)
# The calls inside Clang that dialect.cpp takes over.
set(dialect ${PROJECT_SOURCE_DIR}/src/nvcc/dialect.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${dialect})
file(READ ${dialect} dialect_text)
string(REGEX MATCHALL "_ZN5clang[A-Za-z0-9_]+" wrapped "${dialect_text}")
list(TRANSFORM wrapped PREPEND -Wl,--wrap=)
target_link_options(lanewise-nvcc PRIVATE ${wrapped})

if(cudart_sources)
  add_library(lanewise_cudart SHARED ${cudart_sources})
  add_to_toolkit(lanewise_cudart)
  precompile_headers(lanewise_cudart)
  target_include_directories(lanewise_cudart PRIVATE include/cuda-cpp)
  target_link_options(lanewise_cudart PRIVATE -Wl,--no-undefined)
  # Of a library with no name of its own the linker records the whole path, so a program finds it whoever linked it.
  set_target_properties(lanewise_cudart PROPERTIES NO_SONAME ON)
endif()

# Each of CUDA's libraries is a linker script that names ours.
foreach(name cuda.so cudart.so cudart_static.a cudadevrt.a culibos.a cublas.so cublas_static.a cublasLt.so
             cublasLt_static.a curand.so curand_static.a nvToolsExt.so)
  file(CONFIGURE OUTPUT ${toolkit}/lib64/lib${name} CONTENT "INPUT(liblanewise_cudart.so liblanewise_openmp.a AS_NEEDED(-lgomp))\n")
  install(FILES ${toolkit}/lib64/lib${name} DESTINATION lanewise_cpp/lib64 COMPONENT cpp)
endforeach()

install(FILES python/lanewise_cpp/__init__.py DESTINATION lanewise_cpp COMPONENT cpp)
install(DIRECTORY include/cuda-cpp/ DESTINATION lanewise_cpp/include COMPONENT cpp)
file(REAL_PATH ${clang_resources}/include clang_headers)
install(DIRECTORY ${clang_headers}/ DESTINATION lanewise_cpp/clang/include COMPONENT cpp
        REGEX "/(__clang_hip|altivec|arm|hexagon|hvx_|lasx|lsx|msa|opencl-|ppc_|riscv|sifive|vecintrin|velintrin|wasm)[^/]*$" EXCLUDE)
install_license(lanewise ${PROJECT_SOURCE_DIR}/LICENSE COMPONENT cpp)
foreach(name libclang-${LLVM_VERSION_MAJOR} libzstd libcereal)
  install_license(${name} /usr/share/doc/${name}-dev/copyright COMPONENT cpp)
endforeach()

if(NOT SKBUILD)
  file(MAKE_DIRECTORY ${toolkit}/clang ${PROJECT_SOURCE_DIR}/.venv/bin)
  # Installed, the toolkit lies beside the packages that hold CCCL and OpenBLAS.
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import numpy; print(numpy.__path__[0])" OUTPUT_VARIABLE a_package
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(a_package)
    cmake_path(GET a_package PARENT_PATH packages)
    file(CREATE_LINK ${packages} ${toolkit}/packages SYMBOLIC)
  endif()
  file(CREATE_LINK ../../include/cuda-cpp ${toolkit}/include SYMBOLIC)
  file(CREATE_LINK ${clang_resources}/include ${toolkit}/clang/include SYMBOLIC)
  file(CREATE_LINK ../../python/lanewise_cpp/bin/nvcc ${PROJECT_SOURCE_DIR}/.venv/bin/lanewise-nvcc SYMBOLIC)
endif()
