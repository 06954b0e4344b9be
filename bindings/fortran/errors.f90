! Errors, and where a call was made.
module numafork_errors
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: numafork_fail, check, refuse, mark_call

  ! The values of stat.
  integer, parameter, public :: numafork_ok = 0, numafork_invalid_argument = 1, &
    numafork_no_memory = 2, numafork_system_error = 3, numafork_misuse = 4, &
    numafork_task_failed = 5, numafork_cancelled = 6

  interface
    subroutine mark_call() bind(c, name="numafork_mark_call")
    end subroutine

    subroutine c_fail(message) bind(c, name="numafork_fail")
      import
      character(kind=c_char), intent(in) :: message(*)
    end subroutine

    type(c_ptr) function c_message() bind(c, name="numafork_message")
      import
    end function

    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  ! For a task or body, which should then return.
  recursive subroutine numafork_fail(message)
    character(*), intent(in) :: message

    call c_fail(trim(message)//c_null_char)
  end subroutine

  ! Passes on what a C function returned.
  recursive subroutine check(status, stat, errmsg)
    integer(c_int), value :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(kind=c_char), pointer :: letters(:)

    if (status == numafork_ok) then
      if (present(stat)) stat = numafork_ok
    else
      call c_f_pointer(c_message(), letters, [strlen(c_message())])
      call refuse(status, transfer(letters, repeat(" ", size(letters))), stat, errmsg)
    end if
  end subroutine

  ! As allocate does: with no stat, the program stops.
  recursive subroutine refuse(status, message, stat, errmsg)
    integer(c_int), intent(in) :: status
    character(*), intent(in) :: message
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (.not. present(stat)) then
      write (error_unit, "(a)") message
      error stop 1
    end if
    stat = status
    if (present(errmsg)) errmsg = message
  end subroutine

end module
