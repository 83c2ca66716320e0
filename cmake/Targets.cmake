# Functions that give every target of this project the same settings.

function(nvfuser_configure target)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE ${PROJECT_SOURCE_DIR})
  # A parent project without a build type would time an unoptimised harness.
  target_compile_options(${target} BEFORE PRIVATE $<$<CONFIG:>:-O2>)
  # Without this, position-independent code would not inline its own functions.
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  # A switch that misses an enumerator is always an error, so a new operator cannot go unhandled.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Werror=switch $<$<BOOL:${NVFUSER_BENCH_WERROR}>:-Werror>)
endfunction()

function(nvfuser_library target)
  add_library(${target} STATIC ${ARGN})
  nvfuser_configure(${target})
  target_compile_features(${target} PUBLIC cxx_std_20)
endfunction()

function(nvfuser_executable target)
  add_executable(${target} ${ARGN})
  nvfuser_configure(${target})
endfunction()

# Precompiles LibTorch's Tensor header, which otherwise takes half of most files' compile time.
function(nvfuser_precompile target)
  target_precompile_headers(${target} PRIVATE <ATen/core/Tensor.h> ${ARGN})
endfunction()

# Compiles each folder's files as one unit, which halves the build time. File-local names must then
# be unique within the folder, so the targets to which a new family adds files do not use this.
function(nvfuser_unite_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${NVFUSER_BENCH_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${target}/${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Generates the file `name` for `target` to #include. It holds {"path", "text"} for each of the
# files that follow.
function(nvfuser_embed target name)
  set(entries "")
  foreach(file IN LISTS ARGN)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${file})
    file(READ ${file} text)
    string(APPEND entries "{\"${path}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(directory ${CMAKE_CURRENT_BINARY_DIR}/embedded)
  file(CONFIGURE OUTPUT ${directory}/${name} CONTENT "@entries@" @ONLY)
  target_include_directories(${target} PRIVATE ${directory})
endfunction()
