// What the manual's fragments of C++ take for granted.
#include <cmath>
#include <cstdlib>
#include <vector>

#include <numafork/mpi.hpp>
#include <numafork/numafork.hpp>

namespace nf = numafork;
using namespace std::chrono_literals;

struct point { double x, y, z; };
struct mesh { std::string name; std::vector<point> points; };
struct branch { branch *left, *right; };
struct board { bool is_full() const; std::vector<board> moves() const; };
struct field { double& operator()(long k, long j, long i) const; };
struct cross_sections {};
struct cell {};

extern int n, m, nx, ny, nz, steps, diverged, guess;
extern long total;
extern double a, *x, *y;
extern std::string path;
extern branch node, tree;
extern field u, out, next;
extern std::vector<cell> cells, particles;
extern nf::exact_sum theirs;
extern nf::pool pool;
extern nf::mpi::cluster world;

double sum(branch*), total_energy(branch), laplacian(field, long, long, long);
mesh read_mesh(std::string), read_checkpoint(std::string);
int build_table(), refine_cell(cell), track(cell, const cross_sections&);
mesh refine(mesh);
cross_sections load_table();
bool improve(int&);
void solve(mesh, int), kernel(double*, std::size_t), open_log(int), warm_cache();
void compute(nf::scratch<double>&, field), swap(field&, field&);
void exchange(field), relax_inner(field), relax_edge(field), threaded_fft(cell);
