quarry_test(fuzzy_qmap LINKS quarry::envs quarry::learners)
