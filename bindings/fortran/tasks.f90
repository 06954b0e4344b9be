! Pools, joins and groups.
module numafork_tasks
  use, intrinsic :: iso_c_binding
  use numafork_errors, only: check, numafork_cancelled
  implicit none
  private
  public :: numafork_join, numafork_unpinned, numafork_configure_common_pool
  public :: numafork_worker_index, numafork_sleep_now, handle_of

  ! C can point to this, though not to a polymorphic object.
  type :: link
    class(numafork_task), pointer :: task => null()
    procedure(task_body), pointer, nopass :: body => null()
  end type

  ! A task that carries its data and its results.
  type, abstract, public :: numafork_task
    type(link), private :: in_group
  contains
    procedure(task_binding), deferred :: run
  end type

  ! Until it is created, it stands for the common pool.
  type, public :: numafork_pool
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: create => create_pool, destroy => destroy_pool, size => size_of_pool
    procedure, private :: invoke_type, invoke_procedure
    generic :: invoke => invoke_type, invoke_procedure
  end type

  type, public :: numafork_group
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: create => create_group, destroy => destroy_group
    procedure :: fork, join => join_group, cancel, is_cancelled
  end type

  type, bind(c) :: c_options
    integer(c_int) :: workers = 0
    type(c_ptr) :: name = c_null_ptr
    integer(c_int) :: pin = 0, smt = 0, free_cores = 0
    integer(c_int64_t) :: spin_ns = 0
    integer(c_size_t) :: stack_size = 0
    type(c_ptr) :: topology = c_null_ptr
  end type

  abstract interface
    subroutine task_binding(self)
      import
      class(numafork_task), intent(inout) :: self
    end subroutine

    subroutine task_body()
    end subroutine
  end interface

  interface
    ! From 0, or -1 outside a pool.
    integer(c_int) function numafork_worker_index() bind(c)
      import
    end function

    subroutine numafork_sleep_now() bind(c)
    end subroutine

    integer(c_int) function c_group_join(group) bind(c, name="numafork_group_join")
      import
      type(c_ptr), value :: group
    end function

    integer(c_int) function c_group_destroy(group) bind(c, name="numafork_group_destroy")
      import
      type(c_ptr), value :: group
    end function

    subroutine c_group_cancel(group) bind(c, name="numafork_group_cancel")
      import
      type(c_ptr), value :: group
    end subroutine

    subroutine c_pool_destroy(pool) bind(c, name="numafork_pool_destroy")
      import
      type(c_ptr), value :: pool
    end subroutine

    integer(c_int) function c_group_fork(group, task, data) bind(c, name="numafork_group_fork")
      import
      type(c_ptr), value :: group, data
      type(c_funptr), value :: task
    end function

    integer(c_int) function c_pool_invoke(pool, task, data) bind(c, name="numafork_pool_invoke")
      import
      type(c_ptr), value :: pool, data
      type(c_funptr), value :: task
    end function

    integer(c_int) function c_configure(options) bind(c, name="numafork_configure_common_pool")
      import
      type(c_options), intent(in) :: options
    end function

    integer(c_int) function c_pool_create(options, pool) bind(c, name="numafork_pool_create")
      import
      type(c_options), intent(in) :: options
      type(c_ptr), intent(inout) :: pool
    end function

    integer(c_int) function c_pool_size(pool, size) bind(c, name="numafork_pool_size")
      import
      type(c_ptr), value :: pool
      integer(c_int), intent(inout) :: size
    end function

    integer(c_int) function c_group_create(group) bind(c, name="numafork_group_create")
      import
      type(c_ptr), intent(inout) :: group
    end function

    logical(c_bool) function c_is_cancelled(group) bind(c, name="numafork_group_is_cancelled")
      import
      type(c_ptr), value :: group
    end function

    integer(c_int) function c_unpinned(task, data) bind(c, name="numafork_unpinned")
      import
      type(c_funptr), value :: task
      type(c_ptr), value :: data
    end function

    integer(c_int) function c_join(first, first_data, second, second_data) &
      bind(c, name="numafork_join")
      import
      type(c_funptr), value :: first, second
      type(c_ptr), value :: first_data, second_data
    end function
  end interface

  interface numafork_join
    module procedure join_types, join_procedures
  end interface

  interface numafork_unpinned
    module procedure unpinned_type, unpinned_procedure
  end interface

contains

  recursive subroutine on_task(data) bind(c, name="")
    type(c_ptr), value :: data
    type(link), pointer :: own

    call c_f_pointer(data, own)
    if (associated(own%task)) then
      call own%task%run()
    else
      call own%body()
    end if
  end subroutine

  ! Pools.

  recursive type(c_options) function options_of(workers, pin, smt, free_cores) result(options)
    integer, intent(in), optional :: workers, free_cores
    logical, intent(in), optional :: pin, smt

    options = c_options()
    if (present(workers)) options%workers = workers
    if (present(pin)) options%pin = merge(1, 2, pin)
    if (present(smt)) options%smt = merge(1, 2, smt)
    if (present(free_cores)) options%free_cores = free_cores
  end function

  recursive subroutine numafork_configure_common_pool(workers, pin, smt, free_cores, stat, errmsg)
    integer, intent(in), optional :: workers, free_cores
    logical, intent(in), optional :: pin, smt
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call check(c_configure(options_of(workers, pin, smt, free_cores)), stat, errmsg)
  end subroutine

  recursive subroutine create_pool(self, workers, pin, smt, free_cores, stat, errmsg)
    class(numafork_pool), intent(inout) :: self
    integer, intent(in), optional :: workers, free_cores
    logical, intent(in), optional :: pin, smt
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call self%destroy()
    call check(c_pool_create(options_of(workers, pin, smt, free_cores), self%handle), stat, errmsg)
  end subroutine

  recursive subroutine destroy_pool(self)
    class(numafork_pool), intent(inout) :: self

    call c_pool_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  recursive integer function size_of_pool(self) result(workers)
    class(numafork_pool), intent(in) :: self

    workers = 0
    call check(c_pool_size(self%handle, workers))
  end function

  recursive type(c_ptr) function handle_of(pool)
    type(numafork_pool), intent(in), optional :: pool

    handle_of = c_null_ptr
    if (present(pool)) handle_of = pool%handle
  end function

  recursive subroutine invoke_type(self, task, stat, errmsg)
    class(numafork_pool), intent(in) :: self
    class(numafork_task), intent(inout), target :: task
    type(link), target :: own
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    own%task => task
    call check(c_pool_invoke(self%handle, c_funloc(on_task), c_loc(own)), stat, errmsg)
  end subroutine

  recursive subroutine invoke_procedure(self, task, stat, errmsg)
    class(numafork_pool), intent(in) :: self
    procedure(task_body) :: task
    type(link), target :: own
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    own%body => task
    call check(c_pool_invoke(self%handle, c_funloc(on_task), c_loc(own)), stat, errmsg)
  end subroutine

  recursive subroutine unpinned_type(task, stat, errmsg)
    class(numafork_task), intent(inout), target :: task
    type(link), target :: own
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    own%task => task
    call check(c_unpinned(c_funloc(on_task), c_loc(own)), stat, errmsg)
  end subroutine

  recursive subroutine unpinned_procedure(task, stat, errmsg)
    procedure(task_body) :: task
    type(link), target :: own
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    own%body => task
    call check(c_unpinned(c_funloc(on_task), c_loc(own)), stat, errmsg)
  end subroutine

  ! Fork and join.

  recursive subroutine join_types(first, second, stat, errmsg)
    class(numafork_task), intent(inout), target :: first, second
    type(link), target :: a, b
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    a%task => first
    b%task => second
    call check(c_join(c_funloc(on_task), c_loc(a), c_funloc(on_task), c_loc(b)), stat, errmsg)
  end subroutine

  recursive subroutine join_procedures(first, second, stat, errmsg)
    procedure(task_body) :: first, second
    type(link), target :: a, b
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    a%body => first
    b%body => second
    call check(c_join(c_funloc(on_task), c_loc(a), c_funloc(on_task), c_loc(b)), stat, errmsg)
  end subroutine

  recursive subroutine create_group(self, stat, errmsg)
    class(numafork_group), intent(out) :: self
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call check(c_group_create(self%handle), stat, errmsg)
  end subroutine

  recursive subroutine destroy_group(self, stat, errmsg)
    class(numafork_group), intent(inout) :: self
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call check(c_group_destroy(self%handle), stat, errmsg)
    self%handle = c_null_ptr
  end subroutine

  ! The task is not copied. It must have the target attribute, and last until the join.
  recursive subroutine fork(self, task, stat, errmsg)
    class(numafork_group), intent(in) :: self
    class(numafork_task), intent(inout), target :: task
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    task%in_group%task => task
    call check(c_group_fork(self%handle, c_funloc(on_task), c_loc(task%in_group)), stat, errmsg)
  end subroutine

  ! Being cancelled is no reason to stop the program, so only stat tells of that.
  recursive subroutine join_group(self, stat, errmsg)
    class(numafork_group), intent(in) :: self
    integer(c_int) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    status = c_group_join(self%handle)
    if (status /= numafork_cancelled .or. present(stat)) call check(status, stat, errmsg)
  end subroutine

  recursive subroutine cancel(self)
    class(numafork_group), intent(in) :: self

    call c_group_cancel(self%handle)
  end subroutine

  recursive logical function is_cancelled(self)
    class(numafork_group), intent(in) :: self

    is_cancelled = c_is_cancelled(self%handle)
  end function

end module
