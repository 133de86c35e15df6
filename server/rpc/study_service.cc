#include "quarry/v1/study_service.grpc.pb.h"

#include "analysis/plots/checkpoint_plots.h"
#include "analysis/studies/study_feed.h"
#include "analysis/studies/study_report.h"
#include "rpc/calls.h"

namespace quarry::study_rpc {
namespace {

// Each run that is going on counts as a session.
absl::StatusOr<std::shared_ptr<Feed<v1::RunStudyResponse>>> Run(
    Host& host, const Caller& caller, const v1::RunStudyRequest& request) {
  QUARRY_ASSIGN_OR_RETURN(const SizeLimits limits, host.sessions.RoomForSession(caller));
  return StartStudy(request.study(), {request.done().begin(), request.done().end()},
                    *host.hosting.scheduler, limits, [&host, caller](size_t bytes) {
                      return host.sessions.Borrow(caller, {.sessions = 1, .memory_bytes = bytes});
                    });
}

absl::StatusOr<v1::SummarizeStudyResponse> Summarize(Host& host, const Caller& caller,
                                                     const v1::SummarizeStudyRequest& request) {
  QUARRY_ASSIGN_OR_RETURN(StudyPlan plan,
                          StudyPlan::Create(request.study(), host.sessions.RoomToRead(caller)));
  QUARRY_ASSIGN_OR_RETURN(
      const StudyResults results,
      StudyResults::Create(std::move(plan), {request.runs().begin(), request.runs().end()}));
  v1::SummarizeStudyResponse response;
  *response.mutable_summary() = results.summary();
  response.set_table(StudyText(results));
  for (v1::Plot& plot : StudySection(results).plots) *response.add_plots() = std::move(plot);
  for (auto& [name, bytes] : StudyFiles(results))
    (*response.mutable_files())[name] = std::move(bytes);
  return response;
}

absl::StatusOr<v1::PlotCheckpointResponse> Plot(Host& host, const Caller& caller, Context& context,
                                                const v1::PlotCheckpointRequest& request) {
  QUARRY_ASSIGN_OR_RETURN(const Gate::Pass pass, host.gate.Admit(context));
  const SizeLimits room = host.sessions.RoomToRead(caller);
  QUARRY_ASSIGN_OR_RETURN(const auto snapshot, host.sessions.Load(caller, request.checkpoint()));
  QUARRY_ASSIGN_OR_RETURN(const std::vector<v1::Plot> plots,
                          PlotCheckpoint(*snapshot, request.options(), room,
                                         [&] { return !CheckWanted(host, context).ok(); }));
  v1::PlotCheckpointResponse response;
  response.mutable_plots()->Assign(plots.begin(), plots.end());
  response.set_html(CheckpointPage(snapshot->record, plots));
  return response;
}

class StudyService : public v1::StudyService::CallbackService {
 public:
  explicit StudyService(Host& host) : host_(host) {}

  grpc::ServerWriteReactor<v1::RunStudyResponse>* RunStudy(
      Context* context, const v1::RunStudyRequest* request) override {
    return new FeedWriter<v1::RunStudyResponse>(
        host_, context, [&](const Caller& caller) { return Run(host_, caller, *request); });
  }

  UnaryReactor* SummarizeStudy(Context* context, const v1::SummarizeStudyRequest* request,
                               v1::SummarizeStudyResponse* response) override {
    return AnswerFromQueue(host_, context, response, [=, this](const Caller& caller) {
      return Summarize(host_, caller, *request);
    });
  }

  UnaryReactor* PlotCheckpoint(Context* context, const v1::PlotCheckpointRequest* request,
                               v1::PlotCheckpointResponse* response) override {
    return AnswerFromQueue(host_, context, response, [=, this](const Caller& caller) {
      return Plot(host_, caller, *context, *request);
    });
  }

 private:
  Host& host_;
};

const bool kRegistered = AddService<StudyService>(v1::StudyService::service_full_name(),
                                                  {{"RunStudy", Right::kMember},
                                                   {"SummarizeStudy", Right::kMember},
                                                   {"PlotCheckpoint", Right::kMember}});

}  // namespace
}  // namespace quarry::study_rpc
