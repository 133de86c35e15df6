quarry_test(goals LINKS quarry::analysis)
