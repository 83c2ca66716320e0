# The Python module, as the package build/python/nvfuser_bench. Without Python's headers, or with a
# LibTorch that no Python has, there is no such target.

# A wheel's LibTorch lies in lib/python3.x/site-packages/torch, and conda's in the prefix itself.
if(NOT Python_EXECUTABLE)
  cmake_path(SET wheel_bin NORMALIZE ${torch_root}/../../../../bin)
  find_program(Python_EXECUTABLE python3 HINTS ${torch_root}/bin ${wheel_bin} NO_CACHE)
endif()
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
file(REMOVE ${CMAKE_CURRENT_BINARY_DIR}/interpreter)
if(Python_Interpreter_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/installed_torch.py
    OUTPUT_VARIABLE python_torch OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT Python_FOUND OR NOT python_torch OR NOT EXISTS ${TORCH_LIBRARY_DIR}/libtorch_python.so)
  set(missing "Python's headers (Debian: python3-dev), and a Python that has this LibTorch")
  if(SKBUILD)
    message(FATAL_ERROR "The Python module needs ${missing}")
  endif()
  message(STATUS "No Python module: it needs ${missing}")
  return()
endif()

Python_add_library(nvfuser_python MODULE WITH_SOABI
  extension/captured.cpp extension/functions.cpp extension/module.cpp)
nvfuser_configure(nvfuser_python)
nvfuser_unite_folders(nvfuser_python)
set(package ${CMAKE_CURRENT_BINARY_DIR}/nvfuser_bench)
set_target_properties(nvfuser_python PROPERTIES
  OUTPUT_NAME _harness LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden)
# A plug-in may call any public function, so all of the compiler is kept.
target_link_libraries(nvfuser_python PRIVATE nvfuser_families ${TORCH_LIBRARY_DIR}/libtorch_python.so
  -Wl,--whole-archive nvfuser_compiler nvfuser_executor -Wl,--no-whole-archive)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/nvfuser_bench
  nvfuser_bench/*.py nvfuser_bench/*.pyi nvfuser_bench/py.typed)
foreach(source IN LISTS sources)
  configure_file(nvfuser_bench/${source} ${package}/${source} COPYONLY)
endforeach()
file(CONFIGURE OUTPUT ${package}/_built_for.py CONTENT "TORCH_VERSION = \"@python_torch@\"\n" @ONLY)
# torch.compile finds a back end by its entry point, which the wheel has from pyproject.toml.
set(metadata ${package}-${PROJECT_VERSION}.dist-info)
file(WRITE ${metadata}/METADATA "Metadata-Version: 2.1\nName: nvfuser_bench\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${metadata}/entry_points.txt
  "[torch_dynamo_backends]\nnvfuser_bench = nvfuser_bench._backend:backend\n")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/interpreter ${Python_EXECUTABLE})

if(SKBUILD)
  # The wheels of torch and of CUDA's libraries lie beside this one.
  set(search_path "$ORIGIN/../torch/lib")
  foreach(library IN ITEMS ${nvrtc_library} ${cudart_library} ${cudnn_library})
    cmake_path(GET library PARENT_PATH folder)
    file(RELATIVE_PATH folder ${torch_root} ${folder})
    list(APPEND search_path "$ORIGIN/${folder}")
  endforeach()
  list(REMOVE_DUPLICATES search_path)
  set_target_properties(nvfuser_python PROPERTIES INSTALL_RPATH "${search_path}")
  install(TARGETS nvfuser_python DESTINATION nvfuser_bench)
  install(FILES ${package}/_built_for.py DESTINATION nvfuser_bench)
endif()
