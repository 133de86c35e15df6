#include "rpc/calls.h"

#include <algorithm>

namespace quarry {
namespace {

// Clients drop a call whose trailers pass 8 KiB.
constexpr size_t kLongestError = 2500;
constexpr size_t kLongestBacklog = 1000;
constexpr int kDefaultPageSize = 100;
constexpr int kLargestPageSize = 1000;

}  // namespace

grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  const absl::string_view message = status.message();
  size_t length = std::min(message.size(), kLongestError);
  while (length > 0 && length < message.size() && (message[length] & 0xC0) == 0x80) --length;
  return {static_cast<grpc::StatusCode>(status.code()),
          absl::StrCat(message.substr(0, length), length < message.size() ? "..." : "")};
}

absl::StatusOr<size_t> PageSize(int32_t asked) {
  if (asked < 0) return InvalidArgument("page_size is ", asked, "; it may not be negative");
  return asked == 0 ? kDefaultPageSize : std::min(asked, kLargestPageSize);
}

std::string LaneOf(const Caller& caller, const Context& context) {
  return caller.name.empty() ? context.peer() : caller.name;
}

absl::Status CheckWanted(const Host& host, const Context& context) {
  return context.IsCancelled() ? absl::CancelledError() : host.sessions.CheckServing();
}

absl::Status CheckBacklog(Host& host, const std::string& lane) {
  if (host.work.Waiting(lane) < kLongestBacklog) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat("a client may have ", kLongestBacklog,
                                                   " calls waiting for the disk; let some finish"));
}

}  // namespace quarry
