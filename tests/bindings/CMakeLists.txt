add_library(fortran-checks STATIC checks.f90)
target_link_libraries(fortran-checks PUBLIC numafork-fortran)
set_property(TARGET fortran-checks PROPERTY POSITION_INDEPENDENT_CODE ON)

foreach(form bound internal)
  add_library(${form}-bodies MODULE ${form}_bodies.f90)
  target_link_libraries(${form}-bodies PRIVATE fortran-checks)
  target_compile_options(${form}-bodies PRIVATE -g1)
  set_property(TARGET ${form}-bodies PROPERTY LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:plug-in-host>)
endforeach()

if(TARGET MPI::MPI_Fortran)
  add_executable(fortran-ranks ranks.f90)
  target_link_libraries(fortran-ranks PRIVATE fortran-checks MPI::MPI_Fortran)
  set(labels core)
  add_check(Fortran.TheBridgeTakesBothKindsOfCommunicator
    ${PROJECT_SOURCE_DIR}/tools/local-mpirun ${MPIEXEC_EXECUTABLE} 3 $<TARGET_FILE:fortran-ranks>)
endif()
