module checks
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: expect, same

contains

  subroutine expect(holds, claim)
    logical, intent(in) :: holds
    character(*), intent(in) :: claim

    if (holds) return
    write (error_unit, "(2a)") "It is not true that ", claim
    error stop 1
  end subroutine

  elemental logical function same(a, b)
    double precision, intent(in) :: a, b

    same = a <= b .and. a >= b
  end function

end module
