! Sums with no rounding.
module numafork_exact
  use, intrinsic :: iso_c_binding
  implicit none
  private

  ! It starts empty, and may be copied.
  type, public :: numafork_exact_sum
    integer(c_int64_t) :: opaque(262) = 0
  contains
    procedure, private :: add_term, add_terms, add_sum
    generic :: add => add_term, add_terms, add_sum
    procedure :: value
  end type

  interface
    subroutine c_add(total, terms, count) bind(c, name="numafork_exact_sum_add")
      import
      integer(c_int64_t), intent(inout) :: total(*)
      real(c_double), intent(in) :: terms(*)
      integer(c_size_t), value :: count
    end subroutine

    subroutine c_merge(total, other) bind(c, name="numafork_exact_sum_merge")
      import
      integer(c_int64_t), intent(inout) :: total(*)
      integer(c_int64_t), intent(in) :: other(*)
    end subroutine

    pure real(c_double) function c_value(total) bind(c, name="numafork_exact_sum_value")
      import
      integer(c_int64_t), intent(in) :: total(*)
    end function
  end interface

contains

  recursive subroutine add_term(self, term)
    class(numafork_exact_sum), intent(inout) :: self
    real(c_double), intent(in) :: term

    call add_terms(self, [term])
  end subroutine

  recursive subroutine add_terms(self, terms)
    class(numafork_exact_sum), intent(inout) :: self
    real(c_double), intent(in), contiguous :: terms(:)

    call c_add(self%opaque, terms, size(terms, kind=c_size_t))
  end subroutine

  recursive subroutine add_sum(self, other)
    class(numafork_exact_sum), intent(inout) :: self
    type(numafork_exact_sum), intent(in) :: other

    call c_merge(self%opaque, other%opaque)
  end subroutine

  ! Rounded once, to nearest.
  pure recursive real(c_double) function value(self)
    class(numafork_exact_sum), intent(in) :: self

    value = c_value(self%opaque)
  end function

end module
