module rank_tasks
  use, intrinsic :: iso_fortran_env, only: real64
  use numafork
  implicit none

contains

  recursive subroutine square(first, last, terms)
    integer, intent(in) :: first, last
    real(real64), intent(out) :: terms(first:last)

    terms = real(first, real64)**2
  end subroutine

  recursive subroutine both_signs(first, last, count, terms)
    integer, intent(in) :: first, last, count
    real(real64), intent(out) :: terms(count, first:last)

    terms(:, first) = [first, -first]
  end subroutine

  recursive subroutine fail_at_last(first, last)
    integer, intent(in) :: first, last

    if (first == 9 .and. last == 9) call numafork_fail("the ninth")
  end subroutine

  subroutine create_with_old_mpi(world)
    use mpi, only: MPI_COMM_WORLD
    type(numafork_cluster), intent(inout) :: world

    call world%create(MPI_COMM_WORLD)
  end subroutine

end module

program ranks
  use mpi_f08
  use checks
  use rank_tasks
  implicit none
  type(numafork_cluster) :: world
  integer :: stat, processes

  call world%create(MPI_COMM_WORLD, stat=stat)
  call expect(stat == numafork_misuse, "a cluster needs MPI to be running")
  call MPI_Init()
  call MPI_Comm_size(MPI_COMM_WORLD, processes)
  call world%create(MPI_COMM_WORLD)
  call check_calls()
  call create_with_old_mpi(world)
  call check_calls()
  call world%destroy()
  call MPI_Finalize()

contains

  subroutine check_calls()
    type(numafork_exact_sum) :: exact
    real(real64) :: total, columns(2, 3:9)
    character(60) :: message
    integer :: i

    call expect(world%size() == processes, "a cluster has the communicator's ranks")
    call world%sum(1, 1000, square, total)
    call expect(same(total, 333833500d0), "a sum across ranks is right")
    call world%map(3, 9, both_signs, columns, steal=.false.)
    call expect(all(nint(columns(2, :)) == [(-i, i=3, 9)]), "each task gives its column")
    call world%map(3, 8, both_signs, columns, stat=stat)
    call expect(stat == numafork_invalid_argument, "results of the wrong shape are refused")
    call world%for_each(1, 9, fail_at_last, stat=stat, errmsg=message)
    call expect(index(message, "the ninth") > 0, "a failure reaches every rank")
    exact = numafork_exact_sum()
    call exact%add(world%rank() + 1d0)
    call world%all_reduce(exact)
    call expect(nint(exact%value()) == processes*(processes + 1)/2, "exact sums are added")
  end subroutine

end program
