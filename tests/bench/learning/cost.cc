#include <malloc.h>

#include <algorithm>
#include <ctime>

#include "absl/strings/str_format.h"
#include "sections.h"

namespace quarry::bench {
namespace {

double ProcessorSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

double HeapMegabytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd) / 1e6;
}

}  // namespace

void MeasureCost(const Plan& plan) {
  absl::PrintF("Processor time for each step, for the slowest step, and the peak heap\n");
  for (const std::string env : {"MountainCar-v0", "Drone", "Crane"}) {
    const double heap_before = HeapMegabytes();
    const auto session =
        Check(Session::Create(Configure(env, plan.seeds[0], kLearner, plan.learner_options)));
    absl::PrintF("%2d dimensions, %.0f MB reserved", session->spec().seats[0].observation.size(),
                 session->memory_estimate() / 1e6);
    for (const int64_t steps : plan.steps) {
      const int64_t first_step = session->steps();
      const double start = ProcessorSeconds();
      double now = start, slowest = 0, heap = 0;
      while (session->steps() < steps) {
        Check(session->Step());
        const double took = ProcessorSeconds() - now;
        slowest = std::max(slowest, took);
        // The heap peaks during a refit.
        if (took > 1e-4) heap = std::max(heap, HeapMegabytes() - heap_before);
        now += took;
      }
      absl::PrintF(" | to %d: %.0f us, %.1f ms, %.0f MB", steps,
                   1e6 * (now - start) / (steps - first_step), 1e3 * slowest, heap);
    }
    absl::PrintF("\n");
  }
}

}  // namespace quarry::bench
