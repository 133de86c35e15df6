quarry_benchmark(kernels SOURCES kernels_bench.cc LINKS quarry::envs quarry::learners)
