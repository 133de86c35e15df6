quarry_test(learners LINKS quarry::session)
