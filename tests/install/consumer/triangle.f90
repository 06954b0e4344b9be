module numbers
  implicit none

contains

  recursive subroutine indices(first, last, terms)
    integer, intent(in) :: first, last
    double precision, intent(out) :: terms(first:last)
    integer :: i

    terms = [(i, i=first, last)]
  end subroutine

end module

program triangle
  use numafork
  use numbers
  implicit none
  double precision :: total

  call numafork_parallel_sum(1, 1000, indices, total)
  if (nint(total) /= 500500) error stop 1
end program
