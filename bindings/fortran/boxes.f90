! C's loops over boxes. An index there is one less, and the sides are in the reverse order.
module numafork_boxes
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: c_for, c_sum, c_sums, c_exact_sum, c_min, c_max, c_extreme

  type, bind(c), public :: c_box
    integer(c_int) :: dimensions
    integer(c_int64_t) :: first(3), last(3)
  end type

  abstract interface
    integer(c_int) function c_extreme(box, body, data, value, where) bind(c)
      import
      type(c_box), intent(in) :: box
      type(c_funptr), value :: body
      type(c_ptr), value :: data
      real(c_double), intent(inout) :: value
      integer(c_int64_t), intent(inout) :: where(*)
    end function
  end interface

  procedure(c_extreme), bind(c, name="numafork_parallel_min_box") :: c_min
  procedure(c_extreme), bind(c, name="numafork_parallel_max_box") :: c_max

  interface
    integer(c_int) function c_for(box, body, data) bind(c, name="numafork_parallel_for_box")
      import
      type(c_box), intent(in) :: box
      type(c_funptr), value :: body
      type(c_ptr), value :: data
    end function

    integer(c_int) function c_sum(box, body, data, total) bind(c, name="numafork_parallel_sum_box")
      import
      type(c_box), intent(in) :: box
      type(c_funptr), value :: body
      type(c_ptr), value :: data
      real(c_double), intent(inout) :: total
    end function

    integer(c_int) function c_sums(box, body, data, count, totals) &
      bind(c, name="numafork_parallel_sums_box")
      import
      type(c_box), intent(in) :: box
      type(c_funptr), value :: body
      type(c_ptr), value :: data
      integer(c_int), value :: count
      real(c_double), intent(inout) :: totals(*)
    end function

    integer(c_int) function c_exact_sum(box, body, data, total) &
      bind(c, name="numafork_parallel_exact_sum_box")
      import
      type(c_box), intent(in) :: box
      type(c_funptr), value :: body
      type(c_ptr), value :: data
      integer(c_int64_t), intent(inout) :: total(*)
    end function
  end interface

end module
