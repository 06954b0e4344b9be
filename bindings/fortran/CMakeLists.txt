add_library(numafork-fortran
  boxes.f90
  call_site.cpp
  errors.f90
  exact.f90
  loops_1d.F90
  loops_2d.F90
  loops_3d.F90
  loops_long.F90
  memory.f90
  numafork.F90
  regions.f90
  tasks.f90)
numafork_library(numafork-fortran fortran)
target_link_libraries(numafork-fortran PUBLIC numafork)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
target_include_directories(numafork-fortran PUBLIC $<BUILD_INTERFACE:${modules}>)

# call_site.cpp needs the first two. The last is for lines that macros make long.
target_compile_options(numafork-fortran PRIVATE -fno-omit-frame-pointer -fno-lto
  $<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-ffree-line-length-none>)
set_target_properties(numafork-fortran PROPERTIES
  Fortran_MODULE_DIRECTORY ${modules}
  INTERPROCEDURAL_OPTIMIZATION OFF)

if(TARGET numafork-mpi)
  target_sources(numafork-fortran PRIVATE ranks.f90)
  target_compile_definitions(numafork-fortran PRIVATE NUMAFORK_HAS_MPI)
  target_link_libraries(numafork-fortran PRIVATE numafork-mpi)
endif()
