// Until 1.3, Highway spends 4 ms calibrating its benchmarks' timer when it is loaded. Quarry never
// uses that timer, and a program's own definition takes the place of the library's.
#include <hwy/nanobenchmark.h>

uint64_t hwy::platform::TimerResolution() { return 1; }
