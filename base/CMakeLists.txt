# Text, errors, files and processes, for every other folder.
nvfuser_library(nvfuser_base files.cpp hash.cpp interrupt.cpp process.cpp)
target_link_libraries(nvfuser_base PUBLIC ${CMAKE_DL_LIBS})
