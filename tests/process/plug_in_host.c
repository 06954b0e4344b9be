/* Usage: plug-in-host PLUG-IN...
 * Loads all, and runs and unloads each, many times. It does not itself link numafork. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { rounds = 20, most = 4 };

int main(int argc, char** argv) {
#ifdef _OPENMP
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  ++threads;
  if (threads == 0) return 1;
#endif
  for (int round = 0; round < rounds; ++round) {
    void* plug_ins[most] = {0};
    for (int i = 1; i < argc && i < most; ++i) {
      plug_ins[i] = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
      if (plug_ins[i] == NULL) return fprintf(stderr, "%s\n", dlerror()), 1;
    }
    for (int i = 1; i < argc && i < most; ++i) {
      void (*run)(void) = NULL;
      *(void**)&run = dlsym(plug_ins[i], "plug_in_main");
      run();
      if (getenv("KEEP") == NULL) dlclose(plug_ins[i]);
      if (round == 0 && dlopen(argv[i], RTLD_NOW | RTLD_NOLOAD | RTLD_LOCAL) != NULL) puts("kept");
    }
  }
  return 0;
}
