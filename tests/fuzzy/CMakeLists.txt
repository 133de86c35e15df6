quarry_test(fuzzy LINKS quarry::fuzzy)
