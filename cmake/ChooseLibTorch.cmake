# Sets torch_root: the user's LibTorch, or else the wheel, which is installed if need be.

set(NVFUSER_BENCH_TORCH "$ENV{NVFUSER_BENCH_TORCH}" CACHE PATH
  "A LibTorch, as the folder that holds its include and lib. Empty: the wheel in .venv")

set(torch_root ${NVFUSER_BENCH_TORCH})
if(SKBUILD)  # A wheel is built for the torch of the Python that builds it.
  execute_process(COMMAND ${Python_EXECUTABLE} -c
    "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
    OUTPUT_VARIABLE torch_root OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
elseif(NOT torch_root)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/setup RESULT_VARIABLE setup_status
    OUTPUT_VARIABLE torch_root OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT setup_status EQUAL 0)
    message(FATAL_ERROR "scripts/setup could not install LibTorch")
  endif()
endif()
