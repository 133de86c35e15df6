#include "metrics/session_series.h"

#include <algorithm>
#include <limits>

namespace quarry {
namespace {

using prometheus::MetricFamily;
using prometheus::MetricType;

struct SessionReading {
  const KeptSession* kept;
  v1::Progress::State state;
  double stalled_seconds;

  // The smallest are covered.
  auto rank() const {
    constexpr double kNoticeableStallSeconds = 10;
    return std::tuple(stalled_seconds < kNoticeableStallSeconds,
                      state != v1::Progress::STATE_RUNNING, state != v1::Progress::STATE_WAITING,
                      state != v1::Progress::STATE_PAUSED, absl::string_view(kept->name()));
  }
};

void AddSample(MetricFamily& family, double value,
               std::vector<prometheus::ClientMetric::Label> labels = {}) {
  prometheus::ClientMetric& sample = family.metric.emplace_back();
  sample.label = std::move(labels);
  sample.counter.value = sample.gauge.value = value;
}

MetricFamily GaugeFamily(const char* name, const char* help) {
  return {name, help, MetricType::Gauge};
}

}  // namespace

std::vector<MetricFamily> CollectSessionSeries(const SessionManager& sessions, size_t most) {
  const auto all = sessions.List(Caller(), "", std::numeric_limits<size_t>::max()).items;
  std::vector<SessionReading> readings;
  double longest_stall = 0;
  for (const std::shared_ptr<KeptSession>& kept : all) {
    const double stalled = kept->live() ? kept->live()->stalled_seconds() : 0;
    longest_stall = std::max(longest_stall, stalled);
    // The others last as long as one client's environment, under names that never come back.
    if (kept->shelf() != nullptr)
      readings.push_back({kept.get(), kept->progress().state(), stalled});
  }
  std::ranges::sort(readings, {}, &SessionReading::rank);

  MetricFamily longest = GaugeFamily("quarry_longest_stall_seconds",
                                     "The longest that any session has had work and done none.");
  AddSample(longest, longest_stall);
  MetricFamily left_out =
      GaugeFamily("quarry_sessions_without_series", "Stored sessions beyond --metrics-sessions.");
  AddSample(left_out, readings.size() - std::min(most, readings.size()));
  readings.resize(std::min(most, readings.size()));

  MetricFamily steps{"quarry_session_steps_total", "A session's steps.", MetricType::Counter};
  MetricFamily episodes{"quarry_session_episodes_total", "A session's episodes.",
                        MetricType::Counter};
  MetricFamily returns = GaugeFamily(
      "quarry_session_return", "Mean return of the latest training episodes or greedy check.");
  MetricFamily success =
      GaugeFamily("quarry_session_success_ratio", "The share of those episodes that ended well.");
  MetricFamily lengths =
      GaugeFamily("quarry_session_episode_steps", "The mean length of those episodes.");
  MetricFamily stalls = GaugeFamily("quarry_session_stalled_seconds",
                                    "How long a session has had work and done none.");
  for (const SessionReading& reading : readings) {
    const prometheus::ClientMetric::Label session{"session", reading.kept->name()};
    const v1::Progress progress = reading.kept->progress();
    AddSample(steps, progress.steps(), {session});
    AddSample(episodes, progress.episodes(), {session});
    AddSample(stalls, reading.stalled_seconds, {session});
    for (const auto& [play, score] :
         {std::pair("training", &progress.recent()), std::pair("greedy", &progress.evaluation())}) {
      if (score->episodes() == 0) continue;
      AddSample(returns, score->mean_return(), {session, {"play", play}});
      AddSample(success, score->success_rate(), {session, {"play", play}});
      AddSample(lengths, score->mean_length(), {session, {"play", play}});
    }
  }
  std::vector families = {longest, left_out, steps, episodes, returns, success, lengths, stalls};
  std::erase_if(families, [](const MetricFamily& family) { return family.metric.empty(); });
  return families;
}

}  // namespace quarry
