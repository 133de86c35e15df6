quarry_benchmark(goal_costs SOURCES main.cc LINKS quarry::envs quarry_test_support)
