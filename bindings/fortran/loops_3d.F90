#define SIDES 3
#define IK c_int
#define BOUNDS ilo, ihi, jlo, jhi, klo, khi
#define EXTENT ilo:ihi, jlo:jhi, klo:khi
#define PART lo(1), hi(1), lo(2), hi(2), lo(3), hi(3)
#define POINT (3)
#define AT at

module numafork_loops_3d
#include "loops.inc"
end module
