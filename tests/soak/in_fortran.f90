! The ways of a random program that go through Fortran. Each returns a stat, or -1 for a wrong result.
module in_fortran
  use, intrinsic :: iso_c_binding
  use numafork
  implicit none
  private
  public :: add_in_fortran, add_across_ranks_in_fortran

  integer, parameter :: points = 300

  abstract interface
    real(c_double) function term_at(point, data) bind(c)
      import
      integer(c_int64_t), value :: point
      type(c_ptr), value :: data
    end function
  end interface

  procedure(term_at), bind(c) :: visit_point

  type, extends(numafork_task) :: some_points
    type(c_ptr) :: family
    integer :: first, last
  contains
    procedure :: run => run_points
  end type

  type, extends(numafork_loop_2d) :: rows
    type(c_ptr) :: family
  contains
    procedure :: run => run_rows
  end type

  type, extends(numafork_terms) :: terms_of
    type(c_ptr) :: data
    procedure(term_at), pointer, nopass :: term
  contains
    procedure :: run => run_terms
  end type

contains

  recursive subroutine run_points(self)
    class(some_points), intent(inout) :: self
    real(c_double) :: unused(self%first:self%last)

    call run_terms(terms_of(self%family, visit_point), self%first, self%last, unused)
  end subroutine

  recursive subroutine run_rows(self, ilo, ihi, jlo, jhi)
    class(rows), intent(in) :: self
    integer, intent(in) :: ilo, ihi, jlo, jhi
    real(c_double) :: unused(ilo:ihi)
    integer :: j

    do j = jlo, jhi
      call run_terms(terms_of(self%family, visit_point), 100*j + ilo, 100*j + ihi, unused)
    end do
  end subroutine

  recursive subroutine run_terms(self, first, last, terms)
    class(terms_of), intent(in) :: self
    integer, intent(in) :: first, last
    real(c_double), intent(out) :: terms(first:last)
    integer :: i

    do i = first, last
      terms(i) = self%term(int(i, c_int64_t), self%data)
    end do
  end subroutine

  recursive integer function in_a_group(first, second) result(stat)
    type(some_points), intent(inout), target :: first, second
    type(numafork_group) :: group
    integer :: stats(4)

    call group%create(stat)
    if (stat /= numafork_ok) return
    call group%fork(first, stats(1))
    call group%fork(second, stats(2))
    call group%join(stats(3))
    call group%destroy(stats(4))
    stat = maxval(stats)
  end function

  recursive integer(c_int) function add_in_fortran(way, family) bind(c) result(stat)
    integer(c_int), value :: way
    type(c_ptr), value :: family
    type(some_points), target :: first, second, both
    type(numafork_pool) :: common
    type(numafork_region) :: named
    type(numafork_exact_sum) :: exact
    real(c_double) :: found
    integer :: at

    first = some_points(family=family, first=0, last=99)
    second = some_points(family=family, first=100, last=points - 1)
    both = some_points(family=family, first=0, last=points - 1)
    call named%begin("Fortran", stat)
    if (stat /= numafork_ok) return
    select case (mod(way, 7))
     case (0)
      call numafork_join(first, second, stat)
     case (1)
      stat = in_a_group(first, second)
     case (2)
      call common%invoke(both, stat)
     case (3)
      call numafork_parallel_for(0, 99, 0, 2, rows(family), stat)
     case (4)
      call numafork_parallel_sum(0, points - 1, terms_of(family, visit_point), found, stat)
      if (stat == numafork_ok) stat = merge(0, -1, 2*nint(found) == points*(points - 1))
     case (5)
      call numafork_parallel_sum(0, points - 1, terms_of(family, visit_point), exact, stat)
      if (stat == numafork_ok) stat = merge(0, -1, 2*nint(exact%value()) == points*(points - 1))
     case default
      call numafork_parallel_maxloc(0, points - 1, terms_of(family, visit_point), found, at, stat)
      if (stat == numafork_ok) stat = merge(0, -1, at == points - 1)
    end select
    call named%end()
  end function

  integer(c_int) function add_across_ranks_in_fortran(ranks, tasks, term, data, total) bind(c) &
    result(stat)
    integer(c_int), value :: ranks, tasks
    procedure(term_at) :: term
    type(c_ptr), value :: data
    real(c_double), intent(out) :: total
    type(numafork_cluster) :: world

    call world%create(ranks, stat=stat)
    if (stat == numafork_ok) call world%sum(0, tasks - 1, terms_of(data, term), total, stat=stat)
    call world%destroy()
  end function

end module
