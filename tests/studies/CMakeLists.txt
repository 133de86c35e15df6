quarry_test(studies LINKS quarry::analysis)
