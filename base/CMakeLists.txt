# Small utilities that every other folder may use.
nvfuser_library(nvfuser_base files.cpp hash.cpp interrupt.cpp json.cpp process.cpp spelling.cpp
  terminal.cpp)
target_link_libraries(nvfuser_base PUBLIC ${CMAKE_DL_LIBS})
nvfuser_use_json(nvfuser_base)
