#define SIDES 1
#define IK c_int
#define BOUNDS first, last
#define EXTENT first:last
#define PART lo(1), hi(1)
#define POINT
#define AT at(1)

module numafork_loops_1d
#include "loops.inc"
end module
