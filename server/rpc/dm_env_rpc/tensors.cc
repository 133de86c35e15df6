#include "rpc/dm_env_rpc/tensors.h"

#include <cstring>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "session/packed.h"

namespace quarry::dm {
namespace {

std::string TypeName(int type) {
  if (type == wire::DATA_TYPE_UNSPECIFIED) return "empty";
  return std::string(absl::StripPrefix(wire::DataType_Name(type), "DATA_TYPE_"));
}

template <typename Array>
absl::StatusOr<std::string> ReadElements(const wire::TensorSpec& spec, const wire::Tensor& tensor,
                                         const Array& elements) {
  const int width = spec.shape().empty() ? 1 : spec.shape(0);
  const auto& shape = tensor.shape();
  if (shape.size() != spec.shape_size() ||
      (!shape.empty() && (shape[0] < 0 ? elements.size() : shape[0]) != width)) {
    return InvalidArgument(spec.name(), " has shape ",
                           Quoted(absl::StrCat("[", absl::StrJoin(shape, ", "), "]")), " and ",
                           elements.size(), " elements; its shape is [",
                           absl::StrJoin(spec.shape(), ", "), "]");
  }
  if (elements.size() != width && elements.size() != 1) {
    return InvalidArgument(spec.name(), " has ", elements.size(), " elements; give ", width);
  }
  std::string row;
  for (int i = 0; i < width; ++i) {
    const auto value = static_cast<float>(elements[elements.size() == 1 ? 0 : i]);
    AppendBytes(std::span(&value, 1), row);
  }
  return row;
}

template <typename Array, typename Spell>
std::optional<std::string> OnlyElement(const Array& elements, const Spell& spell) {
  if (elements.size() != 1) return std::nullopt;
  return spell(elements[0]);
}

std::optional<std::string> SettingText(const wire::Tensor& tensor) {
  const auto plain = [](const auto& value) { return absl::StrCat(value); };
  const auto real = [](double value) { return absl::StrFormat("%.17g", value); };
  switch (tensor.payload_case()) {
    case wire::Tensor::kFloats:
      return OnlyElement(tensor.floats().array(), real);
    case wire::Tensor::kDoubles:
      return OnlyElement(tensor.doubles().array(), real);
    case wire::Tensor::kInt8S:
      return OnlyElement(tensor.int8s().array(), [](int8_t n) { return std::to_string(n); });
    case wire::Tensor::kUint8S:
      return OnlyElement(tensor.uint8s().array(), [](uint8_t n) { return std::to_string(n); });
    case wire::Tensor::kInt32S:
      return OnlyElement(tensor.int32s().array(), plain);
    case wire::Tensor::kInt64S:
      return OnlyElement(tensor.int64s().array(), plain);
    case wire::Tensor::kUint32S:
      return OnlyElement(tensor.uint32s().array(), plain);
    case wire::Tensor::kUint64S:
      return OnlyElement(tensor.uint64s().array(), plain);
    case wire::Tensor::kBools:
      return OnlyElement(tensor.bools().array(), [](bool on) { return on ? "true" : "false"; });
    case wire::Tensor::kStrings:
      return OnlyElement(tensor.strings().array(), plain);
    default:
      return std::nullopt;
  }
}

}  // namespace

wire::TensorSpec DescribeSpace(const std::string& name, const Space& space) {
  const bool whole = CountPoints(space) > 0;
  wire::TensorSpec spec;
  spec.set_name(name);
  spec.set_dtype(whole ? wire::DATA_TYPE_INT64 : wire::DATA_TYPE_FLOAT);
  if (!whole || space.size() > 1) spec.add_shape(static_cast<int>(space.size()));
  const auto add = [whole](float value, wire::TensorSpec::Bound* bound) {
    whole ? bound->mutable_int64s()->add_array(static_cast<int64_t>(value))
          : bound->mutable_floats()->add_array(value);
  };
  for (const Dimension& dimension : space) {
    add(dimension.low, spec.mutable_min());
    add(dimension.high, spec.mutable_max());
  }
  return spec;
}

void WriteTensor(const wire::TensorSpec& spec, absl::string_view row, wire::Tensor& tensor) {
  *tensor.mutable_shape() = spec.shape();
  for (size_t offset = 0; offset < row.size(); offset += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, row.data() + offset, sizeof value);
    spec.dtype() == wire::DATA_TYPE_INT64
        ? tensor.mutable_int64s()->add_array(static_cast<int64_t>(value))
        : tensor.mutable_floats()->add_array(value);
  }
}

absl::StatusOr<std::string> ReadTensor(const wire::TensorSpec& spec, const wire::Tensor& tensor) {
  if (static_cast<int>(tensor.payload_case()) != spec.dtype()) {
    return InvalidArgument(spec.name(), " is ", TypeName(tensor.payload_case()), "; it must be ",
                           TypeName(spec.dtype()));
  }
  return tensor.has_int64s() ? ReadElements(spec, tensor, tensor.int64s().array())
                             : ReadElements(spec, tensor, tensor.floats().array());
}

absl::StatusOr<OptionValues> ReadSettings(const Settings& settings) {
  OptionValues values;
  for (const auto& [name, tensor] : settings) {
    std::optional<std::string> text = SettingText(tensor);
    if (!text) {
      return InvalidArgument("setting ", Quoted(name), " must be one number, flag or string");
    }
    values[name] = *std::move(text);
  }
  return values;
}

}  // namespace quarry::dm
