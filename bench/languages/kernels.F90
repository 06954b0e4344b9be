module kernels
  use, intrinsic :: iso_c_binding
#ifndef _OPENMP
  use numafork
#endif
  implicit none

  interface
    real(c_double) function spin(steps) bind(c)
      import
      integer(c_int), value :: steps
    end function
  end interface

#ifndef _OPENMP
  type, extends(numafork_loop) :: axpy_loop
    real(c_double) :: a
    real(c_double), pointer, contiguous :: x(:), y(:)
  contains
    procedure :: run => axpy_part
  end type

  type, extends(numafork_terms) :: dot_terms
    real(c_double), pointer, contiguous :: x(:), y(:)
  contains
    procedure :: run => dot_part
  end type

  type, extends(numafork_loop) :: heavy_loop
    integer :: steps
    real(c_double), pointer, contiguous :: out(:, :)
  contains
    procedure :: run => heavy_part
  end type

  type, extends(numafork_loop_3d) :: stencil_loop
    integer :: n
    real(c_double), pointer, contiguous :: u(:, :, :), v(:, :, :)
  contains
    procedure :: run => stencil_part
  end type
#endif

contains

  ! Without OpenMP, each of these runs a part of its loop.

  recursive subroutine axpy_kernel(first, last, a, x, y)
    integer, value :: first, last
    real(c_double), intent(in) :: a, x(*)
    real(c_double), intent(inout) :: y(*)
    integer :: i

    !$omp parallel do
    do i = first, last
      y(i) = y(i) + a*x(i)
    end do
  end subroutine

  recursive subroutine heavy_kernel(first, last, steps, out)
    integer, value :: first, last, steps
    real(c_double), intent(inout) :: out(16, *)
    integer :: i

    !$omp parallel do
    do i = first, last
      out(1, i) = spin(steps)
    end do
  end subroutine

  recursive subroutine stencil_kernel(ilo, ihi, jlo, jhi, klo, khi, n, u, v)
    integer, value :: ilo, ihi, jlo, jhi, klo, khi, n
    real(c_double), intent(in) :: u(0:n + 1, 0:n + 1, 0:n + 1)
    real(c_double), intent(inout) :: v(0:n + 1, 0:n + 1, 0:n + 1)
    integer :: i, j, k

    !$omp parallel do collapse(2)
    do k = klo, khi
      do j = jlo, jhi
        do i = ilo, ihi
          v(i, j, k) = u(i, j, k) + u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) &
            + u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1)
        end do
      end do
    end do
  end subroutine

#ifndef _OPENMP
  recursive subroutine axpy_part(self, first, last)
    class(axpy_loop), intent(in) :: self
    integer, intent(in) :: first, last

    call axpy_kernel(first, last, self%a, self%x, self%y)
  end subroutine

  recursive subroutine dot_part(self, first, last, terms)
    class(dot_terms), intent(in) :: self
    integer, intent(in) :: first, last
    real(c_double), intent(out) :: terms(first:last)

    terms = self%x(first:last)*self%y(first:last)
  end subroutine

  recursive subroutine heavy_part(self, first, last)
    class(heavy_loop), intent(in) :: self
    integer, intent(in) :: first, last

    call heavy_kernel(first, last, self%steps, self%out)
  end subroutine

  recursive subroutine stencil_part(self, ilo, ihi, jlo, jhi, klo, khi)
    class(stencil_loop), intent(in) :: self
    integer, intent(in) :: ilo, ihi, jlo, jhi, klo, khi

    call stencil_kernel(ilo, ihi, jlo, jhi, klo, khi, self%n, self%u, self%v)
  end subroutine
#endif

  subroutine axpy(n, a, x, y) bind(c)
    integer(c_int), value :: n
    real(c_double), value :: a
    real(c_double), target :: x(n), y(n)

#ifdef _OPENMP
    call axpy_kernel(1, n, a, x, y)
#else
    call numafork_parallel_for(1, n, axpy_loop(a, x, y))
#endif
  end subroutine

  real(c_double) function dot(n, x, y) result(total) bind(c)
    integer(c_int), value :: n
    real(c_double), target :: x(n), y(n)
#ifdef _OPENMP
    integer :: i

    total = 0
    !$omp parallel do reduction(+:total)
    do i = 1, n
      total = total + x(i)*y(i)
    end do
#else

    call numafork_parallel_sum(1, n, dot_terms(x, y), total)
#endif
  end function

  subroutine two_heavy(steps, out) bind(c)
    integer(c_int), value :: steps
    real(c_double), target :: out(16, 2)

#ifdef _OPENMP
    call heavy_kernel(1, 2, steps, out)
#else
    call numafork_parallel_for(1, 2, heavy_loop(steps, out))
#endif
  end subroutine

  subroutine stencil(n, u, v) bind(c)
    integer(c_int), value :: n
    real(c_double), target :: u(n + 2, n + 2, n + 2), v(n + 2, n + 2, n + 2)

#ifdef _OPENMP
    call stencil_kernel(1, n, 1, n, 1, n, n, u, v)
#else
    call numafork_parallel_for(1, n, 1, n, 1, n, stencil_loop(n, u, v))
#endif
  end subroutine

end module
