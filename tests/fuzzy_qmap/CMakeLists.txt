quarry_test(fuzzy_qmap LINKS quarry::learners)
