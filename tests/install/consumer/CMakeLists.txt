cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(numafork REQUIRED)
add_executable(fib fib.cpp)
target_link_libraries(fib PRIVATE numafork::numafork)

if(numafork_mpi_FOUND)
  add_executable(squares squares.cpp)
  target_link_libraries(squares PRIVATE numafork::mpi)
endif()
