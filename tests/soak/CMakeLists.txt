add_executable(soak faults.cpp soak.cpp)
link_insides(soak)
target_link_libraries(soak PRIVATE random-program)
foreach(name _Znwm _Znam _ZnwmSt11align_val_t _ZnwmSt11align_val_tRKSt9nothrow_t pthread_create
    sched_setaffinity syscall _ZNSt6chrono3_V212steady_clock3nowEv)
  target_link_options(soak PRIVATE LINKER:--wrap=${name})
endforeach()
add_check(Soak.Briefly soak 0 1 40)
