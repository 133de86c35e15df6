// Between dm_env_rpc's tensors and Quarry's packed rows. A space whose points can be counted is
// INT64, and a scalar if it has one dimension; any other is a FLOAT vector.
#pragma once

#include <string>

#include "core/options.h"
#include "core/space.h"
#include "dm_env_rpc/v1/tensor.pb.h"

namespace quarry::dm {

namespace wire = ::dm_env_rpc::v1;

using Settings = google::protobuf::Map<std::string, wire::Tensor>;

wire::TensorSpec DescribeSpace(const std::string& name, const Space& space);

// `row` is packed float32.
void WriteTensor(const wire::TensorSpec& spec, absl::string_view row, wire::Tensor& tensor);

// Checks the type and the shape, but not the bounds. Gives packed float32.
absl::StatusOr<std::string> ReadTensor(const wire::TensorSpec& spec, const wire::Tensor& tensor);

// Each setting must be one number, flag or string.
absl::StatusOr<OptionValues> ReadSettings(const Settings& settings);

}  // namespace quarry::dm
