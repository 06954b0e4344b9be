! The body of a module of loops for one shape. The file that includes it defines:
!   SIDES    how many indices a point has     BOUNDS  the names of the bounds
!   IK       the kind of an index             EXTENT  those bounds, as an array's
!   POINT    the shape of a point's indices   PART    lo(:) and hi(:), as BOUNDS
!   AT       at(:), in that shape
  use, intrinsic :: iso_c_binding
  use numafork_boxes
  use numafork_errors, only: check, mark_call
  use numafork_exact, only: numafork_exact_sum
  implicit none
  private
  public :: numafork_parallel_for, numafork_parallel_sum
  public :: numafork_parallel_minloc, numafork_parallel_maxloc
  public :: loop_body, terms_body, sums_body

  ! Bodies that carry their data.

  type, abstract, public :: loop_type
  contains
    procedure(loop_binding), deferred :: run
  end type

  type, abstract, public :: terms_type
  contains
    procedure(terms_binding), deferred :: run
  end type

  type, abstract, public :: sums_type
  contains
    procedure(sums_binding), deferred :: run
  end type

  abstract interface
    subroutine loop_binding(self, BOUNDS)
      import
      class(loop_type), intent(in) :: self
      integer(IK), intent(in) :: BOUNDS
    end subroutine

    subroutine loop_body(BOUNDS)
      import
      integer(IK), intent(in) :: BOUNDS
    end subroutine

    subroutine terms_binding(self, BOUNDS, terms)
      import
      class(terms_type), intent(in) :: self
      integer(IK), intent(in) :: BOUNDS
      real(c_double), intent(out) :: terms(EXTENT)
    end subroutine

    subroutine terms_body(BOUNDS, terms)
      import
      integer(IK), intent(in) :: BOUNDS
      real(c_double), intent(out) :: terms(EXTENT)
    end subroutine

    subroutine sums_binding(self, BOUNDS, count, terms)
      import
      class(sums_type), intent(in) :: self
      integer(IK), intent(in) :: BOUNDS
      integer, intent(in) :: count
      real(c_double), intent(out) :: terms(count, EXTENT)
    end subroutine

    subroutine sums_body(BOUNDS, count, terms)
      import
      integer(IK), intent(in) :: BOUNDS
      integer, intent(in) :: count
      real(c_double), intent(out) :: terms(count, EXTENT)
    end subroutine
  end interface

  ! A procedure, as such a type.

  type, extends(loop_type), public :: loop_procedure
    procedure(loop_body), pointer, nopass :: body
  contains
    procedure :: run => call_loop
  end type

  type, extends(terms_type), public :: terms_procedure
    procedure(terms_body), pointer, nopass :: body
  contains
    procedure :: run => call_terms
  end type

  type, extends(sums_type), public :: sums_procedure
    procedure(sums_body), pointer, nopass :: body
  contains
    procedure :: run => call_sums
  end type

  ! C can point to this, though not to a polymorphic object.
  type, public :: link
    class(loop_type), pointer :: loop
    class(terms_type), pointer :: terms
    class(sums_type), pointer :: sums
    integer :: count
  end type

  interface numafork_parallel_for
    module procedure for_by_type, for_by_procedure
  end interface

  interface numafork_parallel_sum
    module procedure sum_by_type, sum_by_procedure
    module procedure sums_by_type, sums_by_procedure
    module procedure exact_by_type, exact_by_procedure
  end interface

  interface numafork_parallel_minloc
    module procedure min_by_type, min_by_procedure
  end interface

  interface numafork_parallel_maxloc
    module procedure max_by_type, max_by_procedure
  end interface

contains

  ! The public calls.

  recursive subroutine for_by_type(BOUNDS, body, stat, errmsg)
    class(loop_type), intent(in) :: body
#include "loop_call.inc"
    call check(run_for(box_of([BOUNDS]), body), stat, errmsg)
  end subroutine

  recursive subroutine for_by_procedure(BOUNDS, body, stat, errmsg)
    procedure(loop_body) :: body
#include "loop_call.inc"
    call check(run_for(box_of([BOUNDS]), loop_procedure(body)), stat, errmsg)
  end subroutine

  recursive subroutine sum_by_type(BOUNDS, body, total, stat, errmsg)
    class(terms_type), intent(in) :: body
    real(c_double), intent(inout) :: total
#include "loop_call.inc"
    call check(run_sum(box_of([BOUNDS]), body, total), stat, errmsg)
  end subroutine

  recursive subroutine sum_by_procedure(BOUNDS, body, total, stat, errmsg)
    procedure(terms_body) :: body
    real(c_double), intent(inout) :: total
#include "loop_call.inc"
    call check(run_sum(box_of([BOUNDS]), terms_procedure(body), total), stat, errmsg)
  end subroutine

  recursive subroutine sums_by_type(BOUNDS, body, total, stat, errmsg)
    class(sums_type), intent(in) :: body
    real(c_double), intent(inout), contiguous :: total(:)
#include "loop_call.inc"
    call check(run_sums(box_of([BOUNDS]), body, total), stat, errmsg)
  end subroutine

  recursive subroutine sums_by_procedure(BOUNDS, body, total, stat, errmsg)
    procedure(sums_body) :: body
    real(c_double), intent(inout), contiguous :: total(:)
#include "loop_call.inc"
    call check(run_sums(box_of([BOUNDS]), sums_procedure(body), total), stat, errmsg)
  end subroutine

  recursive subroutine exact_by_type(BOUNDS, body, total, stat, errmsg)
    class(terms_type), intent(in) :: body
    type(numafork_exact_sum), intent(inout) :: total
#include "loop_call.inc"
    call check(run_exact(box_of([BOUNDS]), body, total), stat, errmsg)
  end subroutine

  recursive subroutine exact_by_procedure(BOUNDS, body, total, stat, errmsg)
    procedure(terms_body) :: body
    type(numafork_exact_sum), intent(inout) :: total
#include "loop_call.inc"
    call check(run_exact(box_of([BOUNDS]), terms_procedure(body), total), stat, errmsg)
  end subroutine

  recursive subroutine min_by_type(BOUNDS, body, value, where, stat, errmsg)
    class(terms_type), intent(in) :: body
    real(c_double), intent(inout) :: value
    integer(IK), intent(inout), optional :: where POINT
#include "loop_call.inc"
    call check(run_extreme(c_min, box_of([BOUNDS]), body, value, where), stat, errmsg)
  end subroutine

  recursive subroutine min_by_procedure(BOUNDS, body, value, where, stat, errmsg)
    procedure(terms_body) :: body
    real(c_double), intent(inout) :: value
    integer(IK), intent(inout), optional :: where POINT
#include "loop_call.inc"
    call check(run_extreme(c_min, box_of([BOUNDS]), terms_procedure(body), value, where), stat, errmsg)
  end subroutine

  recursive subroutine max_by_type(BOUNDS, body, value, where, stat, errmsg)
    class(terms_type), intent(in) :: body
    real(c_double), intent(inout) :: value
    integer(IK), intent(inout), optional :: where POINT
#include "loop_call.inc"
    call check(run_extreme(c_max, box_of([BOUNDS]), body, value, where), stat, errmsg)
  end subroutine

  recursive subroutine max_by_procedure(BOUNDS, body, value, where, stat, errmsg)
    procedure(terms_body) :: body
    real(c_double), intent(inout) :: value
    integer(IK), intent(inout), optional :: where POINT
#include "loop_call.inc"
    call check(run_extreme(c_max, box_of([BOUNDS]), terms_procedure(body), value, where), stat, errmsg)
  end subroutine

  ! Into C.

  pure recursive type(c_box) function box_of(bounds)
    integer(IK), intent(in) :: bounds(2, SIDES)

    box_of = c_box(SIDES, 0, 0)
    box_of%first(SIDES:1:-1) = bounds(1, :) - 1_c_int64_t
    box_of%last(SIDES:1:-1) = bounds(2, :)
  end function

  recursive integer(c_int) function run_for(box, body) result(status)
    type(c_box), intent(in) :: box
    class(loop_type), intent(in), target :: body
    type(link), target :: own

    own%loop => body
    status = c_for(box, c_funloc(on_loop), c_loc(own))
  end function

  recursive integer(c_int) function run_sum(box, body, total) result(status)
    type(c_box), intent(in) :: box
    class(terms_type), intent(in), target :: body
    real(c_double), intent(inout) :: total
    type(link), target :: own

    own%terms => body
    status = c_sum(box, c_funloc(on_terms), c_loc(own), total)
  end function

  recursive integer(c_int) function run_sums(box, body, total) result(status)
    type(c_box), intent(in) :: box
    class(sums_type), intent(in), target :: body
    real(c_double), intent(inout), contiguous :: total(:)
    type(link), target :: own

    own%sums => body
    own%count = size(total)
    status = c_sums(box, c_funloc(on_sums), c_loc(own), own%count, total)
  end function

  recursive integer(c_int) function run_exact(box, body, total) result(status)
    type(c_box), intent(in) :: box
    class(terms_type), intent(in), target :: body
    type(numafork_exact_sum), intent(inout) :: total
    type(link), target :: own

    own%terms => body
    status = c_exact_sum(box, c_funloc(on_terms), c_loc(own), total%opaque)
  end function

  recursive integer(c_int) function run_extreme(search, box, body, value, where) result(status)
    type(c_box), intent(in) :: box
    class(terms_type), intent(in), target :: body
    procedure(c_extreme) :: search
    real(c_double), intent(inout) :: value
    integer(IK), intent(inout), optional :: where POINT
    integer(c_int64_t) :: found(SIDES)
    integer(IK) :: at(SIDES)
    type(link), target :: own

    own%terms => body
    found = 0
    status = search(box, c_funloc(on_terms), c_loc(own), value, found)
    at = int(found(SIDES:1:-1) + 1, IK)
    if (status == 0 .and. present(where)) where = AT
  end function

  ! Back from C.

  recursive subroutine on_loop(part, data) bind(c, name="")
#include "loop_part.inc"
    call own%loop%run(PART)
  end subroutine

  recursive subroutine on_terms(part, terms, data) bind(c, name="")
    real(c_double), intent(out) :: terms(*)
#include "loop_part.inc"
    call own%terms%run(PART, terms)
  end subroutine

  recursive subroutine on_sums(part, terms, data) bind(c, name="")
    real(c_double), intent(out) :: terms(*)
#include "loop_part.inc"
    call own%sums%run(PART, own%count, terms)
  end subroutine

  recursive subroutine call_loop(self, BOUNDS)
    class(loop_procedure), intent(in) :: self
    integer(IK), intent(in) :: BOUNDS

    call self%body(BOUNDS)
  end subroutine

  recursive subroutine call_terms(self, BOUNDS, terms)
    class(terms_procedure), intent(in) :: self
    integer(IK), intent(in) :: BOUNDS
    real(c_double), intent(out) :: terms(EXTENT)

    call self%body(BOUNDS, terms)
  end subroutine

  recursive subroutine call_sums(self, BOUNDS, count, terms)
    class(sums_procedure), intent(in) :: self
    integer(IK), intent(in) :: BOUNDS
    integer, intent(in) :: count
    real(c_double), intent(out) :: terms(count, EXTENT)

    call self%body(BOUNDS, count, terms)
  end subroutine
