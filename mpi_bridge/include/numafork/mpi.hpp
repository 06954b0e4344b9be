// The MPI bridge, and all the rest of numafork.
#pragma once

#include <numafork/mpi/cluster.hpp>
#include <numafork/mpi/environment.hpp>
#include <numafork/numafork.hpp>
