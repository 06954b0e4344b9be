add_library(numafork-mpi
  src/balancer.cpp
  src/bridge.cpp
  src/channel.cpp
  src/cluster.cpp
  src/codec.cpp
  src/environment.cpp
  src/node_share.cpp
  src/range_work.cpp
  src/split.cpp
  src/tree_work.cpp
  src/workload.cpp)
numafork_library(numafork-mpi mpi)
numafork_export_only_the_interface(numafork-mpi)
target_include_directories(numafork-mpi PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(numafork-mpi PUBLIC numafork MPI::MPI_CXX)
