// Preloaded into ld.lld, so that its time trace counts CPU time and other processes do not disturb it.
// Asking for CPU time is a system call, which would outlast most passes, so the wall clock bridges short gaps.
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SECOND = 1000000000, LONGEST_GAP = 200000 };

static long nanoseconds(struct timespec time) { return time.tv_sec * SECOND + time.tv_nsec; }

int clock_gettime(clockid_t clock, struct timespec *time) {
  static _Thread_local long wall_then, cpu_then, latest;
  if (clock != CLOCK_MONOTONIC) return syscall(SYS_clock_gettime, clock, time);
  timespec_get(time, TIME_UTC);
  const long wall = nanoseconds(*time);
  if (wall - wall_then > LONGEST_GAP) {
    syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, time);
    wall_then = wall, cpu_then = nanoseconds(*time);
  }
  if (cpu_then + wall - wall_then > latest) latest = cpu_then + wall - wall_then;
  *time = (struct timespec){latest / SECOND, latest % SECOND};
  return 0;
}
