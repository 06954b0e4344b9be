#include "support.hpp"

nf::mpi::cluster& test::world() {
  static nf::mpi::cluster all{MPI_COMM_WORLD};  // It outlives MPI_Finalize, as users' do.
  return all;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);  // Without threads, as most codes call it.
  GTEST_FLAG_SET(brief, test::world_rank() != 0);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return testing::UnitTest::GetInstance()->test_to_run_count() == 0 ? 1 : status;
}
