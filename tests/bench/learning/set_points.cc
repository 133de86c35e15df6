#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "sections.h"
#include "session/evaluation.h"

namespace quarry::bench {

void HoldSetPoints(const Plan& plan) {
  constexpr int64_t kSteps = 30'000;
  constexpr int kEpisodes = 20, kSettlingSteps = 250;
  absl::PrintF("After 30,000 steps: the cart's distance from the set-point, in the second half\n");
  for (const int wanted : {-1, 0, 1}) {
    Figures errors, falls;
    for (const uint64_t seed : plan.seeds) {
      v1::SessionConfig config = Configure("CartPole-v1", seed, kLearner, plan.learner_options);
      config.mutable_goal()->set_text(
          absl::StrCat("angle is near zero and position is near ", wanted));
      const auto session = Check(Session::Create(config));
      TrainTo(*session, kSteps);

      v1::EvaluationConfig episodes;
      episodes.set_episodes(kEpisodes);
      const auto evaluation = Check(Evaluation::Create(*session, episodes));
      Figures distances;
      int fallen = 0;
      for (int step = 0; !evaluation->done(); ++step) {
        Check(evaluation->Step());
        const StepRecord& record = evaluation->session().record();
        for (int copy = 0; copy < record.copies(); ++copy) {
          if (record.live[copy] == 0) continue;
          fallen += record.terminated[copy];
          if (step < kSettlingSteps) continue;
          distances.push_back(std::abs(record.after.seats[0].observation[copy][0] - wanted));
        }
      }
      if (!distances.empty()) errors.push_back(Mean(distances));
      falls.push_back(100.0 * fallen / kEpisodes);
    }
    absl::PrintF(
        "near %2d: mean error %.3f (worst seed %.2f), target 0.15; falls %.1f%%, target 3%%\n",
        wanted, Mean(errors), errors.empty() ? NAN : std::ranges::max(errors), Mean(falls));
  }
}

}  // namespace quarry::bench
