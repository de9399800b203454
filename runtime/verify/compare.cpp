// Compares in a process of its own, so that the caller outlives a crash of ONNX Runtime.
#include "runtime/verify/compare.h"

#include "runtime/verify/reference.h"

#include <cstring>

namespace graft {
namespace verification {
namespace {

/// The bytes in which a Finding leaves the sandbox.
struct Writer {
  template <class T>
  void operator()(const T& field) {
    bytes.append(reinterpret_cast<const char*>(&field), sizeof field);
  }
  void operator()(const std::string& text) {
    (*this)(text.size());
    bytes += text;
  }

  std::string bytes;
};

struct Reader {
  template <class T>
  void operator()(T& field) {
    std::memcpy(&field, take(sizeof field).data(), sizeof field);
  }
  void operator()(std::string& text) {
    size_t size = 0;
    (*this)(size);
    text = take(size);
  }
  std::string_view take(size_t size) { return std::exchange(rest, rest.substr(size)).substr(0, size); }

  std::string_view rest;
};

template <class Stream>
void transfer(Stream& stream, Finding& finding) {
  const auto fields = [&](auto&... each) { (stream(each), ...); };
  Comparison& comparison = finding.comparison;
  size_t outputCount = comparison.outputs.size();
  fields(finding.place, finding.culprit, comparison.verdict, comparison.reason, comparison.runs, outputCount);
  comparison.outputs.resize(outputCount);
  for (auto& [name, largestError, mismatch, random, sensitivity] : comparison.outputs)
    fields(name, largestError, mismatch, random, sensitivity);
}

Finding examine(Reference& reference, const Model& second, Blame blame) {
  Finding finding{.comparison = reference.compare(second)};
  if (finding.comparison.verdict != Comparison::Verdict::Different || !blame) return finding;
  const auto isWrong = [&](const Model& model) {
    return reference.compare(model).verdict == Comparison::Verdict::Different;
  };
  if (const std::optional<Diagnostic> note = blame(isWrong))
    std::tie(finding.place, finding.culprit) = std::tie(note->place, note->message);
  return finding;
}

} // namespace

Finding compareAndBlame(const Model& first, const Model& second, const CompareOptions& options, Blame blame) {
  // The library is loaded here, once for all comparisons. Reference reports it if it is missing.
  std::ignore = ort::availability();
  const auto job = [&](size_t /*index*/, ort::Sandbox& sandbox) {
    Reference reference(first, second, options, sandbox);
    Finding found = examine(reference, second, blame);
    Writer writer;
    transfer(writer, found);
    return std::move(writer.bytes);
  };
  Finding finding;
  ort::runJobs(1, 1, job, [&](size_t /*index*/, const Result<std::string>& bytes) {
    if (!bytes) {
      finding.comparison.reason = bytes.error().message;
      return;
    }
    Reader reader{*bytes};
    transfer(reader, finding);
  });
  return finding;
}

} // namespace verification

Datum Datum::sequence(std::vector<Tensor> elements) {
  Datum datum;
  datum.kind = Kind::Sequence;
  datum.tensors = std::move(elements);
  return datum;
}

Comparison compareModels(const Model& first, const Model& second, const CompareOptions& options) {
  return verification::compareAndBlame(first, second, options, {}).comparison;
}

} // namespace graft
