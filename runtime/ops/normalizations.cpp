// Operators that scale each element by a statistic of its row, channel or group.
#include "runtime/fold/rows.h"
#include "runtime/ops/family.h"

namespace graft::ops {
namespace {

bool normalizeRow(Op op, std::span<double> row) {
  const auto best = std::max_element(row.begin(), row.end());
  const double largest = *best;
  // A row that is all masked is NaN in some runtimes and zero in others.
  if (!isOrdered(ElementType::Double, row) || std::isinf(largest)) return false;
  const double sum = sumOf(row, [=](double x) { return std::exp(x - largest); });
  for (double& x : row) {
    if (op == Op::Hardmax)
      x = &x == &*best ? 1 : 0;
    else
      x = op == Op::Softmax ? std::exp(x - largest) / sum : x - largest - std::log(sum);
  }
  return true;
}

bool foldSoftmax(Evaluation& call) {
  const auto axis = call.axis();
  if (!axis) return false;
  // Before opset 13, a row took in all the axes from `axis` on.
  Ints dims = toInts(call.dims());
  if (call.version() < 13) {
    dims[*axis] = product(call.dims().subspan(*axis));
    dims.resize(*axis + 1);
  }
  const AroundAxis shape(dims, *axis);
  return call.produceChecked(call.type(), call.dims(), [&](std::byte* target) {
    return Rows(dims, Ints{*axis}).forEach<double>(call, [&](int64_t row, std::span<double> elements) {
      return normalizeRow(call.op(), elements) && storeRow(call.type(), shape, row, elements.data(), target);
    });
  });
}

bool foldLpNormalization(Evaluation& call) {
  const auto axis = call.axis();
  const int64_t p = call.integer("p");
  if (!axis || (p != 1 && p != 2) || call.input(0).elementCount() == 0) return false;
  const AroundAxis shape(call.dims(), *axis);
  return call.produce(call.type(), call.dims(), [&](std::byte* target) {
    Rows(call.dims(), Ints{*axis}).forEach<double>(call, [&](int64_t row, std::span<double> elements) {
      const double norm = p == 1 ? sumOf(elements, [](double x) { return std::abs(x); })
                                 : std::sqrt(sumOf(elements, [](double x) { return x * x; }));
      for (double& x : elements)
        x = norm == 0 ? 0 : x / norm;
      return storeRow(call.type(), shape, row, elements.data(), target);
    });
  });
}

void mapAlongAxis(AxisMapper& mapper) {
  const std::optional<int64_t> axis = mapper.worksAlongAxis();
  if (!axis) return;
  const Labels labels = mapper.label(0);
  mapper.setRole(labels[*axis], Role::Mixed);
  mapper.setResults(labels);
}

void inferLayerNormalization(Inference& call) {
  inferSameShape(call);
  const std::optional<Dims> shape = call.shape(0);
  const auto axis = shape ? call.axis(call.integer("axis"), shape->size()) : std::nullopt;
  for (size_t i = 1; i < call.outputCount() && !call.node().hasReferenceAttribute(); ++i) {
    call.setType(i, static_cast<ElementType>(call.integer("stash_type")));
    if (axis) call.set(i, concatenated({shape->first(*axis), DimVector(shape->size() - *axis, 1)}));
  }
}

/// A row takes in all the axes from `axis` on. Further results are statistics, with one element for each row.
void mapFromAxis(AxisMapper& mapper) {
  const std::optional<int64_t> axis = mapper.axis(mapper.rank());
  if (!axis) return;
  const Labels labels = mapper.label(0);
  mapper.setRole(LabelSpan(labels).drop_front(*axis), Role::Mixed);
  for (const size_t position : {1, 2})
    mapper.broadcast(position, labels);
  mapper.setResults(
      joined({LabelSpan(labels).take_front(*axis), mapper.newLabels(labels.size() - *axis, Role::Added)}));
  mapper.setResult(0, labels);
}

void mapSoftmax(AxisMapper& mapper) { mapper.version() < 13 ? mapFromAxis(mapper) : mapAlongAxis(mapper); }

void inferBatchNormalization(Inference& call) {
  inferSameShape(call);
  for (size_t i = 1; i < call.outputCount(); ++i)
    call.set(i, call.shape(3));
}

/// For data of shape [batch, channels, …], with other inputs that have an element for each channel.
void mapChannels(AxisMapper& mapper, Role channels, Role spatial) {
  if (mapper.rank() < 2) return;
  const Labels labels = mapper.label(0);
  mapper.setRole(labels[1], channels);
  mapper.setRole(LabelSpan(labels).drop_front(2), spatial);
  for (size_t position = 1; position < mapper.inputCount() && channels == Role::Shared; ++position)
    mapper.label(position, labels[1]);
  mapper.setResult(0, labels);
}

void mapBatchNormalization(AxisMapper& mapper) {
  if (mapper.integer("training_mode") == 0) mapChannels(mapper, Role::Shared, Role::Shared);
}

void mapInstanceNormalization(AxisMapper& mapper) { mapChannels(mapper, Role::Shared, Role::Mixed); }
void mapGroupNormalization(AxisMapper& mapper) { mapChannels(mapper, Role::Fixed, Role::Mixed); }
void mapLrn(AxisMapper& mapper) { mapChannels(mapper, Role::Mixed, Role::Shared); }

} // namespace

Records normalizationsRecords() {
  static constexpr Record records[] = {
      {Op::BatchNormalization, {Normalization}, inferBatchNormalization, nullptr, mapBatchNormalization},
      {Op::GroupNormalization, {Normalization}, inferSameShape, nullptr, mapGroupNormalization},
      {Op::Hardmax, {}, inferSameShape, foldSoftmax, mapSoftmax},
      {Op::InstanceNormalization, {Normalization}, inferSameShape, nullptr, mapInstanceNormalization},
      {Op::LayerNormalization, {Normalization}, inferLayerNormalization, nullptr, mapFromAxis},
      {Op::LogSoftmax, {Normalization}, inferSameShape, foldSoftmax, mapSoftmax},
      {Op::LpNormalization, {Normalization}, inferSameShape, foldLpNormalization, mapAlongAxis},
      {Op::LRN, {Normalization}, inferSameShape, nullptr, mapLrn},
      {Op::MeanVarianceNormalization, {Normalization}, inferSameShape, nullptr, mapMixed},
      {Op::RMSNormalization, {Normalization}, inferSameShape, nullptr, mapFromAxis},
      {Op::Softmax, {Normalization}, inferSameShape, foldSoftmax, mapSoftmax},
  };
  return records;
}

} // namespace graft::ops
