    ! What each public loop declares, and does first.
    integer(IK), intent(in) :: BOUNDS
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call mark_call()
