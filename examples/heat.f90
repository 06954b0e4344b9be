! Usage: mpirun heat-fortran
! Cools a cube that is divided between the ranks, with an old kernel left as it was.
module diffusion
  use, intrinsic :: iso_fortran_env, only: real64
  use numafork
  implicit none

  ! A body's components are its kernel's arguments.
  type, extends(numafork_loop_3d) :: diffuse
    real(real64), pointer, contiguous :: now(:, :, :), next(:, :, :)
  contains
    procedure :: run => run_diffuse
  end type

  type, extends(numafork_terms_3d) :: squares
    real(real64), pointer, contiguous :: u(:, :, :)
  contains
    procedure :: run => run_squares
  end type

contains

  recursive subroutine old_kernel(ilo, ihi, jlo, jhi, klo, khi, n, u, v)
    integer, intent(in) :: ilo, ihi, jlo, jhi, klo, khi, n
    real(real64), intent(in) :: u(0:n + 1, 0:n + 1, 0:*)
    real(real64), intent(inout) :: v(0:n + 1, 0:n + 1, 0:*)
    integer :: i, j, k

    do k = klo, khi
      do j = jlo, jhi
        do i = ilo, ihi
          v(i, j, k) = (u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) &
            + u(i, j, k - 1) + u(i, j, k + 1))/6
        end do
      end do
    end do
  end subroutine

  recursive subroutine run_diffuse(self, ilo, ihi, jlo, jhi, klo, khi)
    class(diffuse), intent(in) :: self
    integer, intent(in) :: ilo, ihi, jlo, jhi, klo, khi

    call old_kernel(ilo, ihi, jlo, jhi, klo, khi, size(self%now, 1) - 2, self%now, self%next)
  end subroutine

  recursive subroutine run_squares(self, ilo, ihi, jlo, jhi, klo, khi, terms)
    class(squares), intent(in) :: self
    integer, intent(in) :: ilo, ihi, jlo, jhi, klo, khi
    real(real64), intent(out) :: terms(ilo:ihi, jlo:jhi, klo:khi)

    terms = self%u(ilo:ihi, jlo:jhi, klo:khi)**2
  end subroutine

end module

program heat
  use mpi_f08
  use diffusion
  implicit none
  integer, parameter :: n = 48, steps = 100
  real(real64), parameter :: angle = acos(-1d0)/(n + 1)
  real(real64), allocatable, target :: u(:, :, :), v(:, :, :)
  type(numafork_cluster) :: world
  type(numafork_exact_sum) :: energy
  real(real64) :: known
  integer :: below, nz, step, i, j, k

  call MPI_Init()
  call world%create(MPI_COMM_WORLD)
  below = n*world%rank()/world%size()
  nz = n*(world%rank() + 1)/world%size() - below
  allocate (u(0:n + 1, 0:n + 1, 0:nz + 1), v(0:n + 1, 0:n + 1, 0:nz + 1))
  call numafork_place(u, halo=1)
  call numafork_place(v, halo=1)
  do concurrent(k=0:nz + 1, j=0:n + 1, i=0:n + 1)
    u(i, j, k) = sin(i*angle)*sin(j*angle)*sin((below + k)*angle)
  end do
  v = u

  do step = 1, steps/2
    call numafork_parallel_for(1, n, 1, n, 1, nz, diffuse(u, v))
    call exchange_halo(v)
    call numafork_parallel_for(1, n, 1, n, 1, nz, diffuse(v, u))
    call exchange_halo(u)
  end do

  call numafork_parallel_sum(1, n, 1, n, 1, nz, squares(u), energy)
  call world%all_reduce(energy)
  known = ((n + 1)/2d0)**3*cos(angle)**(2*steps)
  if (world%rank() == 0) print "(2(a, es22.15))", "energy", energy%value(), ", known", known
  if (.not. abs(energy%value()/known - 1) < 1d-12) error stop 1
  call world%destroy()
  call MPI_Finalize()

contains

  subroutine exchange_halo(w)
    real(real64), intent(inout), contiguous :: w(:, :, 0:)
    integer :: down, up

    down = merge(world%rank() - 1, MPI_PROC_NULL, below > 0)
    up = merge(world%rank() + 1, MPI_PROC_NULL, below + nz < n)
    call MPI_Sendrecv(w(:, :, 1), (n + 2)**2, MPI_REAL8, down, 0, &
      w(:, :, nz + 1), (n + 2)**2, MPI_REAL8, up, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Sendrecv(w(:, :, nz), (n + 2)**2, MPI_REAL8, up, 1, &
      w(:, :, 0), (n + 2)**2, MPI_REAL8, down, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end subroutine

end program
