# The CMake package for users, which lies in the Python package's folder `cmake`: in a wheel, and in place.
include(CMakePackageConfigHelpers)

function(write_package folder path_to_headers)
  configure_file(cmake/lanewise-config.cmake.in ${folder}/lanewise-config.cmake @ONLY)
  write_basic_package_version_file(${folder}/lanewise-config-version.cmake COMPATIBILITY AnyNewerVersion)
endfunction()

write_package(${PROJECT_BINARY_DIR}/package ../include)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION lanewise/cmake)
install(DIRECTORY include DESTINATION lanewise PATTERN cuda-cpp EXCLUDE)
install(FILES python/lanewise.pth python/_lanewise_stdin.py DESTINATION .)
if(NOT SKBUILD)
  write_package(${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cmake ../../../include)
endif()

# The wheel holds code of these, so it carries their licences as the system has them.
function(install_license name file)
  if(SKBUILD AND EXISTS ${file})
    install(FILES ${file} DESTINATION ${SKBUILD_METADATA_DIR}/licenses RENAME ${name}.txt ${ARGN})
  endif()
endfunction()

install_license(llvm /usr/share/doc/llvm-${LLVM_VERSION_MAJOR}-dev/copyright)
install_license(zstd /usr/share/doc/libzstd-dev/copyright)
install_license(cereal /usr/share/doc/libcereal-dev/copyright)
file(GLOB nanobind_license ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
install_license(nanobind "${nanobind_license}")
