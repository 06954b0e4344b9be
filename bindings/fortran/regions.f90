! Names for the trace and the profile.
module numafork_regions
  use, intrinsic :: iso_c_binding
  use numafork_errors, only: check, mark_call
  implicit none
  private

  ! A thread ends its regions in the reverse order.
  type, public :: numafork_region
    integer(c_int64_t), private :: opaque(16) = 0
  contains
    procedure :: begin => begin_region, end => end_region
  end type

  interface
    integer(c_int) function c_begin(region, name) bind(c, name="numafork_region_begin")
      import
      integer(c_int64_t), intent(out) :: region(*)
      character(kind=c_char), intent(in) :: name(*)
    end function

    subroutine c_end(region) bind(c, name="numafork_region_end")
      import
      integer(c_int64_t), intent(inout) :: region(*)
    end subroutine
  end interface

contains

  recursive subroutine begin_region(self, name, stat, errmsg)
    class(numafork_region), intent(inout) :: self
    character(*), intent(in) :: name
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call mark_call()
    call check(c_begin(self%opaque, trim(name)//c_null_char), stat, errmsg)
  end subroutine

  recursive subroutine end_region(self)
    class(numafork_region), intent(inout) :: self

    call c_end(self%opaque)
  end subroutine

end module
