! Bodies that are internal procedures, as a plug-in.
subroutine plug_in_main() bind(c)
  use, intrinsic :: iso_fortran_env, only: real64
  use checks
  use numafork
  implicit none
  integer, parameter :: n = 100000
  real(real64), allocatable :: x(:)
  real(real64) :: total
  integer :: at, stat, left, right
  character(40) :: message

  allocate (x(-5:n))
  x = 0
  call numafork_parallel_for(-5, n, number)
  call numafork_parallel_sum(1, n, values, total)
  call expect(same(total, 0.5d0*n*(n + 1)) .and. same(x(-5), -5d0), "both bounds are inclusive")
  call numafork_parallel_minloc(-5, n, values, total, at)
  call expect(at == -5, "minloc gives the loop's own index")
  call numafork_join(set_left, set_right)
  call numafork_unpinned(set_left)
  call expect(left + right == 3, "procedures can be joined")
  call numafork_parallel_for(1, n, give_up, stat, message)
  call expect(stat == numafork_task_failed .and. message == "no good", "a failure sets stat")
  print "(a)", "internal"

contains

  recursive subroutine number(first, last)
    integer, intent(in) :: first, last
    integer :: i

    do i = first, last
      x(i) = x(i) + i
    end do
  end subroutine

  recursive subroutine values(first, last, terms)
    integer, intent(in) :: first, last
    real(real64), intent(out) :: terms(first:last)

    terms = x(first:last)
  end subroutine

  recursive subroutine give_up(first, last)
    integer, intent(in) :: first, last

    if (first <= n/2 .and. n/2 <= last) call numafork_fail("no good")
  end subroutine

  subroutine set_left()
    left = 1
  end subroutine

  subroutine set_right()
    right = 2
  end subroutine

end subroutine
