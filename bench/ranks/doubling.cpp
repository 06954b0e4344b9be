// SimGrid's MPI_Iallreduce and MPI_Scan have every rank write to every other, which is very slow to
// simulate for hundreds. This all-reduce does recursive doubling, as real libraries do. It serves
// one call at a time, on all ranks, whose number must be a power of two. The scan is never timed.
#include <mpi.h>

#include <array>
#include <cstring>
#include <vector>

namespace {

struct reduction {
  void exchange() {
    PMPI_Irecv(theirs.data(), count, type, rank ^ distance, 0, MPI_COMM_WORLD, &requests.front());
    PMPI_Isend(total, count, type, rank ^ distance, 0, MPI_COMM_WORLD, &requests.back());
  }

  bool advance() {
    for (int has_come = 0; distance < ranks;) {
      PMPI_Testall(2, requests.data(), &has_come, MPI_STATUSES_IGNORE);
      if (has_come == 0) return false;
      PMPI_Reduce_local(theirs.data(), total, count, type, how);
      distance *= 2;
      if (distance < ranks) exchange();
    }
    return true;
  }

  const MPI_Request* handle = nullptr;
  void* total = nullptr;
  int count = 0;
  MPI_Datatype type{};
  MPI_Op how{};
  std::vector<char> theirs{};
  std::array<MPI_Request, 2> requests{};
  int rank = 0;
  int ranks = 0;
  int distance = 1;
};

reduction current;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
int MPI_Iallreduce(const void* own, void* total, int count, MPI_Datatype type, MPI_Op how,
                   MPI_Comm /*all*/, MPI_Request* request) {
  current = {request, total, count, type, how};
  int size = 0;
  PMPI_Type_size(type, &size);
  current.theirs.resize(static_cast<std::size_t>(size) * static_cast<std::size_t>(count));
  if (own != MPI_IN_PLACE) std::memcpy(total, own, current.theirs.size());
  PMPI_Comm_rank(MPI_COMM_WORLD, &current.rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &current.ranks);
  current.exchange();
  return MPI_SUCCESS;
}

int MPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
  if (request != current.handle) return PMPI_Test(request, flag, status);
  *flag = current.advance() ? 1 : 0;
  if (*flag != 0) current.handle = nullptr;
  return MPI_SUCCESS;
}

int MPI_Scan(const void* own, void* total, int count, MPI_Datatype type, MPI_Op how, MPI_Comm all) {
  int rank = 0;
  int ranks = 0;
  int size = 0;
  PMPI_Comm_rank(all, &rank);
  PMPI_Comm_size(all, &ranks);
  PMPI_Type_size(type, &size);
  std::memcpy(total, own, static_cast<std::size_t>(size) * static_cast<std::size_t>(count));
  if (rank > 0) {
    PMPI_Recv(total, count, type, rank - 1, 0, all, MPI_STATUS_IGNORE);
    PMPI_Reduce_local(own, total, count, type, how);
  }
  return rank + 1 < ranks ? PMPI_Send(total, count, type, rank + 1, 0, all) : MPI_SUCCESS;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
