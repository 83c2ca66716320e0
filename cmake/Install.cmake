# Defines what `cmake --install` and `cpack` deliver: the program, the public headers, and a CMake
# package to link against.

include(CMakePackageConfigHelpers)

# The program looks for LibTorch's wheels in lib/nvfuser_bench, and then where it was built.
cmake_path(SET wheel_root NORMALIZE ${torch_root}/..)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
  OUTPUT_VARIABLE bin_to_lib)
set(own_wheels "$ORIGIN/${bin_to_lib}/nvfuser_bench")
set(search_path ${own_wheels}/torch/lib)
foreach(library IN ITEMS ${nvrtc_library} ${cudart_library} ${cudnn_library})
  cmake_path(IS_PREFIX wheel_root ${library} NORMALIZE is_in_wheel)
  if(is_in_wheel)
    cmake_path(GET library PARENT_PATH folder)
    file(RELATIVE_PATH folder ${wheel_root} ${folder})
    list(APPEND search_path ${own_wheels}/${folder})
  endif()
endforeach()
# INSTALL_RPATH_USE_LINK_PATH omits folders inside the checkout, such as .venv, so they are added
# here.
foreach(library IN ITEMS ${TORCH_LIBRARY_DIR}/libc10.so ${nvrtc_library} ${cudart_library} ${cudnn_library})
  cmake_path(GET library PARENT_PATH folder)
  list(APPEND search_path ${folder})
endforeach()
list(REMOVE_DUPLICATES search_path)
set_target_properties(nvfuser_bench PROPERTIES
  INSTALL_RPATH "${search_path}" INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS nvfuser_bench)
install(TARGETS nvfuser_base nvfuser_baselines nvfuser_compiler nvfuser_executor nvfuser_families
    nvfuser_fusions nvfuser_harness nvfuser_main nvfuser_plugin nvfuser_training
  EXPORT targets
  OBJECTS DESTINATION ${CMAKE_INSTALL_LIBDIR}
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/nvfuser_bench)
install(EXPORT targets NAMESPACE nvfuser_bench:: DESTINATION ${package_dir} FILE Libraries.cmake)
configure_package_config_file(cmake/nvfuser_benchConfig.cmake.in nvfuser_benchConfig.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_PREFIX)
write_basic_package_version_file(nvfuser_benchConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/Cuda.cmake cmake/LibTorch.cmake ${PROJECT_BINARY_DIR}/nvfuser_benchConfig.cmake
  ${PROJECT_BINARY_DIR}/nvfuser_benchConfigVersion.cmake DESTINATION ${package_dir})

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME nvfuser_bench-${PROJECT_VERSION}-torch${torch_version}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
include(CPack)
