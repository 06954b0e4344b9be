# The programs hold the libraries' objects, so that the linker can send their calls to faults.cpp.
add_library(soak-scenario OBJECT faults.cpp scenario.cpp)
target_link_libraries(soak-scenario PUBLIC random-program)
foreach(name _Znwm _Znam _ZnwmSt11align_val_t _ZnwmSt11align_val_tRKSt9nothrow_t pthread_create
    sched_setaffinity syscall _ZNSt6chrono3_V212steady_clock3nowEv)
  target_link_options(soak-scenario INTERFACE LINKER:--wrap=${name})
endforeach()

function(add_soak name source)
  add_executable(${name} ${source})
  link_insides(${name})
  target_link_libraries(${name} PRIVATE soak-scenario random-program)
  if(TARGET soak-fortran OR name STREQUAL "soak-ranks")
    target_sources(${name} PRIVATE $<TARGET_OBJECTS:numafork-mpi>)
    target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:numafork-mpi,INCLUDE_DIRECTORIES>)
    target_link_libraries(${name} PRIVATE MPI::MPI_CXX)
  endif()
  if(TARGET soak-fortran)
    target_sources(${name} PRIVATE $<TARGET_OBJECTS:numafork-fortran> $<TARGET_OBJECTS:soak-fortran>)
  endif()
endfunction()

if(TARGET numafork-fortran AND TARGET numafork-mpi)
  add_library(soak-fortran OBJECT in_fortran.f90)
  target_link_libraries(soak-fortran PRIVATE numafork-fortran)
  target_compile_definitions(soak-scenario PUBLIC NUMAFORK_HAS_FORTRAN)
endif()

add_soak(soak soak.cpp)
if(TARGET numafork-mpi)
  add_soak(soak-ranks ranks.cpp)
  add_dependencies(soak soak-ranks)
  target_compile_definitions(soak PRIVATE
    NUMAFORK_SOAK_RANKS="$<TARGET_FILE:soak-ranks>"
    NUMAFORK_SOAK_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
    NUMAFORK_LOCAL_MPIRUN="${PROJECT_SOURCE_DIR}/tools/local-mpirun"
    NUMAFORK_LAUNCHER="${MPIEXEC_EXECUTABLE}")
endif()
add_check(Soak.Briefly soak 0 1 40)
