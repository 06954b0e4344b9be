# A user's Makefile.
flags = $(shell pkg-config --cflags --libs $(1))
FORTRAN = gfortran

fib: fib.cpp
	$(CXX) -std=c++20 -o $@ $< $(call flags,numafork)
sum: sum.c
	$(CC) -std=c99 -o $@ $< $(call flags,numafork)
squares: squares.cpp
	mpicxx -std=c++20 -o $@ $< $(call flags,numafork-mpi)
triangle: triangle.f90
	$(FORTRAN) -o $@ $< $(call flags,numafork-fortran)
