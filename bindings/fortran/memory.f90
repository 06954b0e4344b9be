! Moves the pages of arrays of any type to the workers that will use them.
module numafork_memory
  use, intrinsic :: iso_c_binding
  use numafork_boxes, only: c_box
  use numafork_errors, only: check, refuse, numafork_invalid_argument
  implicit none
  private
  public :: numafork_place

  ! The values of how.
  integer, parameter, public :: numafork_like_loops = 0, numafork_high_bandwidth = 1, &
    numafork_interleaved = 2

  type, bind(c) :: c_placement
    integer(c_int) :: kind, node
    type(c_box) :: looped, stored
  end type

  interface
    integer(c_int) function c_place(memory, count, size, where, moved) bind(c, name="numafork_place")
      import
      integer(c_intptr_t), value :: memory
      integer(c_size_t), value :: count, size
      type(c_placement), intent(in) :: where
      logical(c_bool), intent(inout) :: moved
    end function
  end interface

  ! For loops over all but `halo` layers on each side. Of four indices, the first is not looped over.
  interface numafork_place
    module procedure place_1d, place_2d, place_3d, place_4d
  end interface

contains

  ! c_loc takes nothing polymorphic, but such a pointer starts with its target's address.
  recursive integer(c_intptr_t) function address_of(element)
    class(*), intent(in), target :: element
    type :: holder
      class(*), pointer :: target
    end type
    type(holder) :: own

    own%target => element
    address_of = transfer(own, address_of)
  end function

  ! `ends` are the addresses of the first and last elements. A point has `together` of them.
  recursive subroutine place(ends, bits, together, sides, halo, how, node, moved, stat, errmsg)
    integer(c_intptr_t), intent(in) :: ends(2)
    integer, intent(in) :: bits
    integer(c_size_t), intent(in) :: together, sides(:)
    type(c_placement) :: where
    logical(c_bool) :: has_moved
    integer :: n
    integer, intent(in), optional :: halo, how, node
    logical, intent(out), optional :: moved
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    n = size(sides)
    if (ends(2) - ends(1) /= (together*product(sides) - 1)*(bits/8) .and. ends(1) /= 0) then
      call refuse(numafork_invalid_argument, "numafork: only a contiguous array can be placed", &
        stat, errmsg)
      return
    end if
    where = c_placement(numafork_like_loops, 0, c_box(n, 0, 0), c_box(n, 0, 0))
    if (ends(1) /= 0) where%stored%last(n:1:-1) = sides
    where%looped = where%stored
    if (present(halo)) where%looped = c_box(n, halo, where%stored%last - halo)
    if (present(how)) where%kind = how
    if (present(node)) where = c_placement(3, node, where%looped, where%stored)
    has_moved = .false.
    call check(c_place(ends(1), product(where%stored%last(:n)), max(together*(bits/8), 1_c_size_t), &
      where, has_moved), stat, errmsg)
    if (present(moved)) moved = has_moved
  end subroutine

  recursive subroutine place_1d(array, halo, how, node, moved, stat, errmsg)
    class(*), intent(in), target :: array(:)
    integer(c_size_t) :: n(1)
    integer(c_intptr_t) :: ends(2)
    integer, intent(in), optional :: halo, how, node
    logical, intent(out), optional :: moved
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    n = shape(array, c_size_t)
    ends = 0
    if (all(n > 0)) ends = [address_of(array(1)), address_of(array(n(1)))]
    call place(ends, storage_size(array), 1_c_size_t, n, halo, how, node, moved, stat, errmsg)
  end subroutine

  recursive subroutine place_2d(array, halo, how, node, moved, stat, errmsg)
    class(*), intent(in), target :: array(:, :)
    integer(c_size_t) :: n(2)
    integer(c_intptr_t) :: ends(2)
    integer, intent(in), optional :: halo, how, node
    logical, intent(out), optional :: moved
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    n = shape(array, c_size_t)
    ends = 0
    if (all(n > 0)) ends = [address_of(array(1, 1)), address_of(array(n(1), n(2)))]
    call place(ends, storage_size(array), 1_c_size_t, n, halo, how, node, moved, stat, errmsg)
  end subroutine

  recursive subroutine place_3d(array, halo, how, node, moved, stat, errmsg)
    class(*), intent(in), target :: array(:, :, :)
    integer(c_size_t) :: n(3)
    integer(c_intptr_t) :: ends(2)
    integer, intent(in), optional :: halo, how, node
    logical, intent(out), optional :: moved
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    n = shape(array, c_size_t)
    ends = 0
    if (all(n > 0)) ends = [address_of(array(1, 1, 1)), address_of(array(n(1), n(2), n(3)))]
    call place(ends, storage_size(array), 1_c_size_t, n, halo, how, node, moved, stat, errmsg)
  end subroutine

  recursive subroutine place_4d(array, halo, how, node, moved, stat, errmsg)
    class(*), intent(in), target :: array(:, :, :, :)
    integer(c_size_t) :: n(4)
    integer(c_intptr_t) :: ends(2)
    integer, intent(in), optional :: halo, how, node
    logical, intent(out), optional :: moved
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    n = shape(array, c_size_t)
    ends = 0
    if (all(n > 0)) ends = [address_of(array(1, 1, 1, 1)), &
      address_of(array(n(1), n(2), n(3), n(4)))]
    call place(ends, storage_size(array), n(1), n(2:), halo, how, node, moved, stat, errmsg)
  end subroutine

end module
