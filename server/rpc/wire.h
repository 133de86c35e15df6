// Messages as gRPC's byte buffers, for the calls that carry large arrays.
#pragma once

#include <google/protobuf/message_lite.h>
#include <grpcpp/support/byte_buffer.h>

#include <memory>

#include "core/status.h"

namespace quarry {

// Serializes without copying the long fields: the buffer points into the message, and shares
// ownership of it. The message must not change while it is shared.
grpc::ByteBuffer Lend(const std::shared_ptr<const google::protobuf::MessageLite>& message);

// Empties `bytes`.
absl::Status Parse(grpc::ByteBuffer& bytes, google::protobuf::MessageLite& message);

}  // namespace quarry
