    ! How each call from C finds its body and its bounds.
    type(c_box), intent(in) :: part
    type(c_ptr), value :: data
    type(link), pointer :: own
    integer(IK) :: lo(SIDES), hi(SIDES)

    call c_f_pointer(data, own)
    lo = int(part%first(SIDES:1:-1) + 1, IK)
    hi = int(part%last(SIDES:1:-1), IK)
