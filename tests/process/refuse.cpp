// Usage: refuse membarrier|sched_setaffinity|mbind COMMAND...
// Runs a command with one system call failing, as a container's seccomp profile would have it.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <map>
#include <string_view>

int main(int argc, char** argv) {
  const std::map<std::string_view, unsigned> calls{{"membarrier", SYS_membarrier},
                                                   {"sched_setaffinity", SYS_sched_setaffinity},
                                                   {"mbind", SYS_mbind}};
  const auto found = argc >= 3 ? calls.find(argv[1]) : calls.end();
  if (found == calls.end()) return 2;
  const unsigned call = found->second;
  std::array<sock_filter, 4> filter{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{filter.size(), filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0) {
    execvp(argv[2], argv + 2);
  }
  std::perror("refuse");
  return 1;
}
