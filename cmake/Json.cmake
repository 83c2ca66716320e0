# Finds nlohmann/json: the folder that the user names, or else an installed package, or else the
# copy that scripts/setup installs into .venv.

set(NVFUSER_BENCH_JSON "$ENV{NVFUSER_BENCH_JSON}" CACHE PATH
  "The folder that holds nlohmann/json.hpp. Empty: an installed package, or else a copy in .venv")

set(json_include ${NVFUSER_BENCH_JSON})
if(NOT json_include)
  find_package(nlohmann_json 3.9 QUIET CONFIG HINTS ${NVFUSER_BENCH_TORCH})
  if(nlohmann_json_FOUND)
    get_target_property(json_include nlohmann_json::nlohmann_json INTERFACE_INCLUDE_DIRECTORIES)
    list(GET json_include 0 json_include)
  else()
    execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/setup json RESULT_VARIABLE setup_status
      OUTPUT_VARIABLE json_include OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(NOT setup_status EQUAL 0)
      message(FATAL_ERROR "scripts/setup could not install nlohmann/json. Install version 3.9 or "
        "newer (Debian: nlohmann-json3-dev), or set NVFUSER_BENCH_JSON to its include folder")
    endif()
  endif()
endif()
if(NOT EXISTS ${json_include}/nlohmann/json.hpp)
  message(FATAL_ERROR "${json_include} holds no nlohmann/json.hpp; "
    "set NVFUSER_BENCH_JSON to a folder that does")
endif()
message(STATUS "nlohmann/json: ${json_include}")

# Lets `target` include base/json.h. It gets a private include folder and no link to the library's
# target, which the installed package would then ask its users for.
function(nvfuser_use_json target)
  target_include_directories(${target} SYSTEM PRIVATE ${json_include})
endfunction()
