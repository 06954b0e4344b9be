# An example environment: spack -e spack install
spack:
  repos:
    numafork: ./spack_repo/numafork
  specs:
    - numafork +mpi +fortran +shared ^openmpi
  concretizer:
    unify: true
  view: true
