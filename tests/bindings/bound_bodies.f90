! Bodies that are types, as a plug-in. It must need no executable stack.
module bound_bodies
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use checks
  use numafork
  implicit none
  private
  public :: plug_in_main

  type, extends(numafork_loop_3d) :: smooth
    real(real64), pointer, contiguous :: old(:, :, :), new(:, :, :)
  contains
    procedure :: run => run_smooth
  end type

  type, extends(numafork_terms_2d) :: plane_values
    real(real64), pointer :: values(:, :)
  contains
    procedure :: run => run_plane_values
  end type

  type, extends(numafork_sums_long) :: moments
    integer(int64) :: origin
  contains
    procedure :: run => run_moments
  end type

  type, extends(numafork_task) :: fibonacci
    integer :: n = 0, value = 0
  contains
    procedure :: run => run_fibonacci
  end type

contains

  recursive subroutine run_smooth(self, ilo, ihi, jlo, jhi, klo, khi)
    class(smooth), intent(in) :: self
    integer, intent(in) :: ilo, ihi, jlo, jhi, klo, khi

    self%new(ilo:ihi, jlo:jhi, klo:khi) = self%new(ilo:ihi, jlo:jhi, klo:khi) &
      + self%old(ilo - 1:ihi - 1, jlo:jhi, klo + 2:khi + 2)
  end subroutine

  recursive subroutine run_plane_values(self, ilo, ihi, jlo, jhi, terms)
    class(plane_values), intent(in) :: self
    integer, intent(in) :: ilo, ihi, jlo, jhi
    real(real64), intent(out) :: terms(ilo:ihi, jlo:jhi)

    terms = self%values(ilo:ihi, jlo:jhi)
  end subroutine

  recursive subroutine run_moments(self, first, last, count, terms)
    class(moments), intent(in) :: self
    integer(int64), intent(in) :: first, last
    integer, intent(in) :: count
    real(real64), intent(out) :: terms(count, first:last)
    integer(int64) :: i

    do i = first, last
      terms(:, i) = real(i - self%origin, real64)**[0, 1, 2]
    end do
  end subroutine

  recursive subroutine run_fibonacci(self)
    class(fibonacci), intent(inout) :: self
    type(fibonacci) :: a, b

    self%value = self%n
    if (self%n < 2) return
    a%n = self%n - 1
    b%n = self%n - 2
    call numafork_join(a, b)
    self%value = a%value + b%value
  end subroutine

  subroutine check_halo()
    integer, parameter :: nx = 37, ny = 20, nz = 53
    real(real64), allocatable, target :: old(:, :, :), new(:, :, :), expected(:, :, :)
    integer :: stat
    character(80) :: message

    allocate (old(-1:nx + 2, -1:ny + 2, -1:nz + 2))
    call random_number(old)
    new = old
    expected = old
    call numafork_place(old, halo=2)
    call numafork_place(new, how=numafork_interleaved)
    expected(1:nx, 1:ny, 1:nz) = old(1:nx, 1:ny, 1:nz) + old(0:nx - 1, 1:ny, 3:nz + 2)
    call numafork_parallel_for(1, nx, 1, ny, 1, nz, smooth(old, new))
    call expect(all(same(new, expected)), "a 3-D loop covers the interior once, and not the halo")
    call numafork_place(old(1:nx, :, :), stat=stat, errmsg=message)
    call expect(index(message, "contiguous") > 0, "a section with gaps is refused")
    call numafork_place(old(:, :, 1), node=9999, stat=stat, errmsg=message)
    call expect(stat == numafork_invalid_argument .and. index(message, "9999") > 0, &
      "a missing node is named")
    call numafork_place(old(1:0, 1, 1))
  end subroutine

  subroutine check_reductions()
    integer(int64), parameter :: far = 2_int64**40
    real(real64), target :: values(70, 90)
    type(numafork_exact_sum) :: exact
    real(real64) :: total, totals(3)
    integer :: at(2)

    call random_number(values)
    values = anint(1000*values)
    call numafork_parallel_sum(1, 70, 1, 90, plane_values(values), total)
    call expect(same(total, sum(values)), "a 2-D sum is right")
    call numafork_parallel_sum(1, 70, 1, 90, plane_values(values), exact)
    call exact%add(1d300)
    call exact%add([0.5d0, -1d300])
    call expect(same(exact%value(), total + 0.5d0), "an exact sum is right")
    call numafork_parallel_minloc(1, 70, 1, 90, plane_values(values), total, at)
    call expect(same(total, minval(values)) .and. all(at == minloc(values)), "minloc is Fortran's")
    call numafork_parallel_maxloc(1, 70, 1, 90, plane_values(values), total, at)
    call expect(same(total, maxval(values)) .and. all(at == maxloc(values)), "maxloc is Fortran's")
    call numafork_parallel_minloc(1, 0, 1, 90, plane_values(values), total, at)
    call expect(all(at == 0), "an empty minloc is 0")
    call numafork_parallel_sum(far + 1, far + 1000, moments(far), totals)
    call expect(all(same(totals, [1d3, 500500d0, 333833500d0])), "long bounds give three sums")
  end subroutine

  subroutine check_tasks()
    type(fibonacci), target :: tasks(12)
    type(numafork_pool) :: pool
    type(numafork_group) :: group
    integer :: i, stat

    call pool%create(workers=3, pin=.false.)
    call expect(pool%size() == 3, "a pool has its workers")
    tasks(1)%n = 20
    call pool%invoke(tasks(1))
    call expect(tasks(1)%value == 6765, "joins nest")
    call pool%destroy()
    call group%create()
    do i = 1, size(tasks)
      tasks(i)%n = i
      call group%fork(tasks(i))
    end do
    call group%join()
    call expect(sum(tasks%value) == 376, "a group runs its tasks")
    call group%cancel()
    call expect(group%is_cancelled(), "a group can be cancelled")
    call group%join(stat)
    call expect(stat == numafork_cancelled, "its join then says so")
    call group%destroy()
  end subroutine

  subroutine plug_in_main() bind(c)
    type(numafork_region) :: whole

    call whole%begin("all checks")
    call check_halo()
    call check_reductions()
    call check_tasks()
    call whole%end()
    print "(a)", "bound"
  end subroutine

end module
