target_include_directories(numafork PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_sources(numafork PRIVATE
  src/boundary.cpp
  src/loops.cpp
  src/memory.cpp
  src/reductions.cpp
  src/tasks.cpp)

if(TARGET numafork-mpi)
  target_sources(numafork-mpi PRIVATE src/cluster.cpp)
endif()
