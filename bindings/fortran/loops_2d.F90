#define SIDES 2
#define IK c_int
#define BOUNDS ilo, ihi, jlo, jhi
#define EXTENT ilo:ihi, jlo:jhi
#define PART lo(1), hi(1), lo(2), hi(2)
#define POINT (2)
#define AT at

module numafork_loops_2d
#include "loops.inc"
end module
