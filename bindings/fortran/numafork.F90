! All of numafork, for Fortran. Bounds are inclusive. A call that fails sets stat and errmsg, or
! without stat stops the program.
module numafork
  use numafork_errors, only: numafork_fail, numafork_ok, numafork_invalid_argument, &
    numafork_no_memory, numafork_system_error, numafork_misuse, numafork_task_failed, &
    numafork_cancelled
  use numafork_exact
  use numafork_loops_1d, only: numafork_parallel_for, numafork_parallel_sum, &
    numafork_parallel_minloc, numafork_parallel_maxloc, numafork_loop => loop_type, &
    numafork_terms => terms_type, numafork_sums => sums_type
  use numafork_loops_long, only: numafork_parallel_for, numafork_parallel_sum, &
    numafork_parallel_minloc, numafork_parallel_maxloc, numafork_loop_long => loop_type, &
    numafork_terms_long => terms_type, numafork_sums_long => sums_type
  use numafork_loops_2d, only: numafork_parallel_for, numafork_parallel_sum, &
    numafork_parallel_minloc, numafork_parallel_maxloc, numafork_loop_2d => loop_type, &
    numafork_terms_2d => terms_type, numafork_sums_2d => sums_type
  use numafork_loops_3d, only: numafork_parallel_for, numafork_parallel_sum, &
    numafork_parallel_minloc, numafork_parallel_maxloc, numafork_loop_3d => loop_type, &
    numafork_terms_3d => terms_type, numafork_sums_3d => sums_type
  use numafork_memory
#ifdef NUMAFORK_HAS_MPI
  use numafork_ranks
#endif
  use numafork_regions
  use numafork_tasks
  implicit none
  private :: handle_of
end module
