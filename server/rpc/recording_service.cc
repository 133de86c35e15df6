#include "quarry/v1/recording_service.grpc.pb.h"

#include "analysis/recording/recording_reader.h"
#include "analysis/recording/recording_writer.h"
#include "rpc/calls.h"
#include "session/describe.h"

namespace quarry::recording_rpc {
namespace {

absl::StatusOr<v1::ReadRecordingResponse> Read(Host& host, const Caller& caller,
                                               const v1::ReadRecordingRequest& request) {
  QUARRY_ASSIGN_OR_RETURN(const auto session,
                          host.sessions.Find(caller, Right::kMember, request.session()));
  QUARRY_ASSIGN_OR_RETURN(std::vector<v1::Transitions> lessons,
                          ReadRecording(request.content(), session->Describe(), request.seat(),
                                        request.recorded_seat()));
  v1::ReadRecordingResponse response;
  for (v1::Transitions& lesson : lessons) *response.add_lessons() = std::move(lesson);
  return response;
}

absl::StatusOr<v1::WriteRecordingResponse> Write(Host& host, const Caller& caller,
                                                 const v1::WriteRecordingRequest& request) {
  QUARRY_ASSIGN_OR_RETURN(const auto session,
                          host.sessions.Find(caller, Right::kWatch, request.session()));
  const RecordingWriter writer(FromProto(session->Describe().spec()),
                               request.format() == v1::WriteRecordingRequest::FORMAT_JSON_LINES
                                   ? RecordingWriter::Format::kJsonLines
                                   : RecordingWriter::Format::kCsv);
  v1::WriteRecordingResponse response;
  response.set_header(writer.Header());
  QUARRY_ASSIGN_OR_RETURN(*response.mutable_rows(),
                          writer.Rows(request.transitions(), request.transitions().count()));
  return response;
}

class RecordingService : public v1::RecordingService::CallbackService {
 public:
  explicit RecordingService(Host& host) : host_(host) {}

  UnaryReactor* ReadRecording(Context* context, const v1::ReadRecordingRequest* request,
                              v1::ReadRecordingResponse* response) override {
    return AnswerFromQueue(host_, context, response, [=, this](const Caller& caller) {
      return Read(host_, caller, *request);
    });
  }

  UnaryReactor* WriteRecording(Context* context, const v1::WriteRecordingRequest* request,
                               v1::WriteRecordingResponse* response) override {
    return AnswerFromQueue(host_, context, response, [=, this](const Caller& caller) {
      return Write(host_, caller, *request);
    });
  }

 private:
  Host& host_;
};

const bool kRegistered = AddService<RecordingService>(
    v1::RecordingService::service_full_name(),
    {{"ReadRecording", Right::kMember}, {"WriteRecording", Right::kWatch}});

}  // namespace
}  // namespace quarry::recording_rpc
