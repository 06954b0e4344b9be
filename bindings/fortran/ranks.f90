! The bridge. A task is a loop's body, called with first equal to last.
module numafork_ranks
  use, intrinsic :: iso_c_binding
  use numafork_errors, only: check, refuse, numafork_invalid_argument
  use numafork_exact, only: numafork_exact_sum
  use numafork_loops_1d
  use numafork_tasks, only: numafork_pool, handle_of
  implicit none
  private

  ! MPI fixes this definition, and a type with bind(c) is the same wherever it is defined. So this is
  ! mpi_f08's type, though that module may be from another compiler.
  type, bind(c) :: MPI_Comm
    integer(c_int) :: MPI_VAL
  end type

  ! All but rank, size and destroy are collective, and every rank gets the result or the failure.
  type, public :: numafork_cluster
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure, private :: create_from_integer, create_from_type
    procedure, private :: each_by_type, each_by_procedure, sum_by_type, sum_by_procedure
    procedure, private :: map_by_type, map_by_procedure
    generic :: create => create_from_integer, create_from_type
    generic :: for_each => each_by_type, each_by_procedure
    generic :: sum => sum_by_type, sum_by_procedure
    generic :: map => map_by_type, map_by_procedure
    procedure :: destroy, rank => own_rank, size => count_ranks, all_reduce
  end type

  type, bind(c) :: c_split
    logical(c_bool) :: never_steal
    type(c_ptr) :: costs
    type(c_funptr) :: progress
  end type

  interface
    pure integer(c_int) function c_rank(cluster) bind(c, name="numafork_cluster_rank")
      import
      type(c_ptr), value :: cluster
    end function

    pure integer(c_int) function c_size(cluster) bind(c, name="numafork_cluster_size")
      import
      type(c_ptr), value :: cluster
    end function

    integer(c_int) function c_create(ranks, pool, cluster) &
      bind(c, name="numafork_cluster_create_from_fortran")
      import
      integer(c_int), value :: ranks
      type(c_ptr), value :: pool
      type(c_ptr), intent(inout) :: cluster
    end function

    subroutine c_destroy(cluster) bind(c, name="numafork_cluster_destroy")
      import
      type(c_ptr), value :: cluster
    end subroutine

    integer(c_int) function c_for_each(cluster, first, last, task, data, options) &
      bind(c, name="numafork_cluster_for_each")
      import
      type(c_ptr), value :: cluster, data
      integer(c_int64_t), value :: first, last
      type(c_funptr), value :: task
      type(c_split), intent(in) :: options
    end function

    integer(c_int) function c_map(cluster, first, last, task, data, bytes, results, options) &
      bind(c, name="numafork_cluster_map")
      import
      type(c_ptr), value :: cluster, data
      integer(c_int64_t), value :: first, last
      type(c_funptr), value :: task
      integer(c_size_t), value :: bytes
      type(c_ptr), value :: results
      type(c_split), intent(in) :: options
    end function

    integer(c_int) function c_reduce(cluster, first, last, task, combine, data, bytes, total, &
      options) bind(c, name="numafork_cluster_reduce")
      import
      type(c_ptr), value :: cluster, data
      integer(c_int64_t), value :: first, last
      type(c_funptr), value :: task, combine
      integer(c_size_t), value :: bytes
      real(c_double), intent(inout) :: total
      type(c_split), intent(in) :: options
    end function

    integer(c_int) function c_all_reduce(cluster, total) bind(c, name="numafork_cluster_all_reduce")
      import
      type(c_ptr), value :: cluster
      integer(c_int64_t), intent(inout) :: total(*)
    end function
  end interface

contains

  recursive subroutine create_from_integer(self, ranks, pool, stat, errmsg)
    class(numafork_cluster), intent(inout) :: self
    integer, intent(in) :: ranks
    type(numafork_pool), intent(in), optional :: pool
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call self%destroy()
    call check(c_create(ranks, handle_of(pool), self%handle), stat, errmsg)
  end subroutine

  recursive subroutine create_from_type(self, ranks, pool, stat, errmsg)
    class(numafork_cluster), intent(inout) :: self
    type(MPI_Comm), intent(in) :: ranks
    type(numafork_pool), intent(in), optional :: pool
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call create_from_integer(self, ranks%MPI_VAL, pool, stat, errmsg)
  end subroutine

  recursive subroutine destroy(self)
    class(numafork_cluster), intent(inout) :: self

    call c_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  pure recursive integer function own_rank(self)
    class(numafork_cluster), intent(in) :: self

    own_rank = c_rank(self%handle)
  end function

  pure recursive integer function count_ranks(self)
    class(numafork_cluster), intent(in) :: self

    count_ranks = c_size(self%handle)
  end function

  ! Replaces each rank's sum with the sum of them all.
  recursive subroutine all_reduce(self, total, stat, errmsg)
    class(numafork_cluster), intent(in) :: self
    type(numafork_exact_sum), intent(inout) :: total
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call check(c_all_reduce(self%handle, total%opaque), stat, errmsg)
  end subroutine

  recursive type(c_split) function split_of(steal) result(options)
    logical, intent(in), optional :: steal

    options = c_split(.false._c_bool, c_null_ptr, c_null_funptr)
    if (present(steal)) options%never_steal = .not. steal
  end function

  recursive subroutine each_by_type(self, first, last, task, steal, stat, errmsg)
    class(loop_type), intent(in), target :: task
    type(link), target :: own
    class(numafork_cluster), intent(in) :: self
    integer, intent(in) :: first, last
    logical, intent(in), optional :: steal
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    own%loop => task
    call check(c_for_each(self%handle, first - 1_c_int64_t, int(last, c_int64_t), &
      c_funloc(on_each), c_loc(own), split_of(steal)), stat, errmsg)
  end subroutine

  recursive subroutine each_by_procedure(self, first, last, task, steal, stat, errmsg)
    procedure(loop_body) :: task
    class(numafork_cluster), intent(in) :: self
    integer, intent(in) :: first, last
    logical, intent(in), optional :: steal
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call each_by_type(self, first, last, loop_procedure(task), steal, stat, errmsg)
  end subroutine

  recursive subroutine sum_by_type(self, first, last, task, total, steal, stat, errmsg)
    class(terms_type), intent(in), target :: task
    real(c_double), intent(out) :: total
    type(link), target :: own
    class(numafork_cluster), intent(in) :: self
    integer, intent(in) :: first, last
    logical, intent(in), optional :: steal
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    own%terms => task
    total = 0
    call check(c_reduce(self%handle, first - 1_c_int64_t, int(last, c_int64_t), c_funloc(on_term), &
      c_funloc(add), c_loc(own), c_sizeof(total), total, split_of(steal)), stat, errmsg)
  end subroutine

  recursive subroutine sum_by_procedure(self, first, last, task, total, steal, stat, errmsg)
    procedure(terms_body) :: task
    real(c_double), intent(out) :: total
    class(numafork_cluster), intent(in) :: self
    integer, intent(in) :: first, last
    logical, intent(in), optional :: steal
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call sum_by_type(self, first, last, terms_procedure(task), total, steal, stat, errmsg)
  end subroutine

  ! Each task gives a column of the results.
  recursive subroutine map_by_type(self, first, last, task, results, steal, stat, errmsg)
    class(sums_type), intent(in), target :: task
    real(c_double), intent(inout), contiguous, target :: results(:, :)
    type(c_ptr) :: place
    integer(c_int) :: status
    logical :: fits
    type(link), target :: own
    class(numafork_cluster), intent(in) :: self
    integer, intent(in) :: first, last
    logical, intent(in), optional :: steal
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    ! A rank with the wrong shape still takes part, or the others would wait for it.
    fits = size(results, 2, c_int64_t) == max(last - (first - 1_c_int64_t), 0_c_int64_t)
    place = c_null_ptr
    if (fits .and. size(results) > 0) place = c_loc(results)
    own%sums => task
    own%count = size(results, 1)
    status = c_map(self%handle, first - 1_c_int64_t, int(last, c_int64_t), c_funloc(on_column), &
      c_loc(own), own%count*c_sizeof(0.0_c_double), place, split_of(steal))
    if (fits .or. status /= 0) then
      call check(status, stat, errmsg)
    else
      call refuse(numafork_invalid_argument, &
        "numafork: the results must have one column for each task", stat, errmsg)
    end if
  end subroutine

  recursive subroutine map_by_procedure(self, first, last, task, results, steal, stat, errmsg)
    procedure(sums_body) :: task
    real(c_double), intent(inout), contiguous :: results(:, :)
    class(numafork_cluster), intent(in) :: self
    integer, intent(in) :: first, last
    logical, intent(in), optional :: steal
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call map_by_type(self, first, last, sums_procedure(task), results, steal, stat, errmsg)
  end subroutine

  ! Back from C, where an index is one less.

  recursive subroutine on_each(index, data) bind(c, name="")
    integer(c_int64_t), value :: index
    type(c_ptr), value :: data
    type(link), pointer :: own

    call c_f_pointer(data, own)
    call own%loop%run(int(index + 1), int(index + 1))
  end subroutine

  recursive subroutine on_term(index, term, data) bind(c, name="")
    real(c_double), intent(out) :: term(1)
    integer(c_int64_t), value :: index
    type(c_ptr), value :: data
    type(link), pointer :: own

    call c_f_pointer(data, own)
    call own%terms%run(int(index + 1), int(index + 1), term)
  end subroutine

  recursive subroutine on_column(index, column, data) bind(c, name="")
    real(c_double), intent(out) :: column(*)
    integer(c_int64_t), value :: index
    type(c_ptr), value :: data
    type(link), pointer :: own

    call c_f_pointer(data, own)
    call own%sums%run(int(index + 1), int(index + 1), own%count, column)
  end subroutine

  recursive subroutine add(total, later, data) bind(c, name="")
    real(c_double), intent(inout) :: total
    real(c_double), intent(in) :: later
    type(c_ptr), value :: data

    associate (unused => data)
    end associate
    total = total + later
  end subroutine

end module
