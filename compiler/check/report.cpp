#include "compiler/check/report.h"

#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/JSON.h>

namespace graft::check {
namespace {

namespace json = llvm::json;

void writeText(json::OStream& out, llvm::StringRef key, llvm::StringRef text) {
  if (!text.empty()) out.attribute(key, json::isUTF8(text) ? text.str() : json::fixUTF8(text));
}

void writeReport(json::OStream& out, const Report& report) {
  writeText(out, "rule", report.rule);
  writeText(out, "set", report.set);
  writeText(out, "place", report.place);
  writeText(out, "status", nameOf(report.status));
  out.attribute("tested", report.tested);
  out.attribute("not_run", report.notRun);
  writeText(out, "message", report.message);
  writeText(out, "counterexample", report.counterexample);
  if (report.proof) {
    writeText(out, "proof", nameOf(report.proof->strength));
    out.attributeArray("proof_notes", [&] {
      for (const std::string& note : report.proof->notes)
        out.value(json::isUTF8(note) ? note : json::fixUTF8(note));
    });
  }
  if (report.notes.empty()) return;
  out.attributeArray("notes", [&] {
    for (const Diagnostic& note : report.notes) {
      out.object([&] {
        writeText(out, "place", note.place);
        writeText(out, "message", note.message);
        writeText(out, "excerpt", note.excerpt);
      });
    }
  });
}

std::string textIn(const json::Object& object, llvm::StringRef key) {
  return object.getString(key).value_or("").str();
}

std::optional<Proof> readProof(const json::Object& object) {
  const json::Array* notes = object.getArray("proof_notes");
  if (!notes) return std::nullopt;
  Proof proof;
  for (const Proof::Strength strength : {Proof::Strength::Bounded, Proof::Strength::AnySize})
    if (textIn(object, "proof") == nameOf(strength)) proof.strength = strength;
  for (const json::Value& note : *notes)
    proof.notes.push_back(note.getAsString().value_or("").str());
  return proof;
}

std::string lineOf(const Proof& proof) {
  const std::string_view head = proof.strength == Proof::Strength::AnySize   ? "proved for any size, "
                                : proof.strength == Proof::Strength::Bounded ? "proved for small sizes, "
                                                                             : "not proved: ";
  return concat("  ", head, join(proof.notes, "; "), '\n');
}

Report readReport(const json::Object& object) {
  Report report{.set = textIn(object, "set"),
                .rule = textIn(object, "rule"),
                .place = textIn(object, "place"),
                .tested = static_cast<uint64_t>(object.getInteger("tested").value_or(0)),
                .notRun = static_cast<uint64_t>(object.getInteger("not_run").value_or(0)),
                .message = textIn(object, "message"),
                .counterexample = textIn(object, "counterexample"),
                .proof = readProof(object)};
  for (const Report::Status status : {Report::Status::Untested, Report::Status::Failed})
    if (textIn(object, "status") == nameOf(status)) report.status = status;
  if (const json::Array* notes = object.getArray("notes"))
    for (const json::Value& note : *notes)
      if (const json::Object* fields = note.getAsObject())
        report.notes.push_back({Severity::Note, textIn(*fields, "place"), textIn(*fields, "message"),
                                textIn(*fields, "excerpt")});
  return report;
}

} // namespace

std::string_view nameOf(Report::Status status) {
  return status == Report::Status::Passed     ? "passed"
         : status == Report::Status::Untested ? "untested"
                                              : "failed";
}

std::string_view nameOf(Proof::Strength strength) {
  return strength == Proof::Strength::AnySize   ? "any-size"
         : strength == Proof::Strength::Bounded ? "bounded"
                                                : "none";
}

void Report::merge(Report row) {
  row.tested += tested;
  row.notRun += notRun;
  tested = row.tested;
  notRun = row.notRun;
  if (row.status > status)
    *this = std::move(row);
  else if (status == Status::Passed && notes.empty())
    notes = std::move(row.notes);
}

std::string Report::str() const {
  const std::string name = concat(set, '.', rule);
  std::string text = status == Status::Passed
                         ? concat(name, ": passed, tested on ", counted(tested, "instance"),
                                  notRun ? concat(" (", notRun, " more not run)") : "", '\n')
                         : concat(place, ": ", name, ": ", nameOf(status), ": ", message, '\n');
  if (proof && status == Status::Passed) text += lineOf(*proof);
  for (const Diagnostic& note : notes)
    text += note.str();
  return text + counterexample;
}

std::string toJson(std::span<const Report> reports) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  json::OStream out(stream, /*IndentSize=*/2);
  out.array([&] {
    for (const Report& report : reports)
      out.object([&] { writeReport(out, report); });
  });
  return text + '\n';
}

std::vector<Report> reportsFromJson(std::string_view text) {
  std::vector<Report> reports;
  const std::optional<json::Value> parsed = llvm::expectedToOptional(json::parse(text));
  if (const json::Array* items = parsed ? parsed->getAsArray() : nullptr)
    for (const json::Value& item : *items)
      if (const json::Object* object = item.getAsObject()) reports.push_back(readReport(*object));
  return reports;
}

} // namespace graft::check
