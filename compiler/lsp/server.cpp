#include "compiler/lsp/server.h"

#include "compiler/format/format.h"
#include "compiler/lsp/completion.h"
#include "compiler/lsp/hover.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/LSP/Transport.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

namespace graft::lsp {
namespace {

namespace protocol = llvm::lsp;
namespace json = llvm::json;
using protocol::Callback;
using syntax::Span;

protocol::Range rangeOf(Span span) {
  const Position start = positionOf(*span.file, span.begin);
  const Position end = positionOf(*span.file, span.end);
  return {{start.line, start.character}, {end.line, end.character}};
}

/// An editor can open only files, so a file of the standard library is written to the user's cache folder.
std::optional<std::string> copyToCache(const SourceFile& file) {
  llvm::SmallString<128> path;
  if (!llvm::sys::path::cache_directory(path)) return std::nullopt;
  llvm::sys::path::append(path, "graft", "library",
                          llvm::utohexstr(llvm::xxh3_64bits(llvm::StringRef(file.text()))), file.path());
  if (llvm::sys::fs::exists(path)) return std::string(path);
  if (llvm::sys::fs::create_directories(llvm::sys::path::parent_path(path))) return std::nullopt;
  const bool failed = llvm::errorToBool(llvm::writeToOutput(path, [&](llvm::raw_ostream& out) {
    out << file.text();
    return llvm::Error::success();
  }));
  return failed ? std::nullopt : std::optional(std::string(path));
}

std::optional<protocol::Location> locationOf(Span span) {
  if (!span.file) return std::nullopt;
  const std::optional<std::string> path =
      llvm::sys::path::is_absolute(span.file->path()) ? span.file->path() : copyToCache(*span.file);
  const std::optional<protocol::URIForFile> uri =
      path ? llvm::expectedToOptional(protocol::URIForFile::fromFile(*path)) : std::nullopt;
  return uri ? std::optional(protocol::Location(*uri, rangeOf(span))) : std::nullopt;
}

protocol::Diagnostic translate(const syntax::Message& message, const Document& document) {
  const bool isHere = message.span.file == &document.source();
  protocol::Diagnostic diagnostic;
  diagnostic.range = rangeOf(isHere ? message.span : document.importOf(*message.span.file));
  diagnostic.severity = message.severity == Severity::Error ? protocol::DiagnosticSeverity::Error
                                                            : protocol::DiagnosticSeverity::Warning;
  diagnostic.source = "graft";
  diagnostic.message = isHere ? message.text : concat(printable(message.span.place()), ": ", message.text);

  std::vector<syntax::Message::Note> notes = message.notes;
  if (!isHere) notes.insert(notes.begin(), {message.span, message.text});
  for (const syntax::Message::Note& note : notes) {
    const std::optional<protocol::Location> location = locationOf(note.span);
    if (location && !diagnostic.relatedInformation) diagnostic.relatedInformation.emplace();
    if (location)
      diagnostic.relatedInformation->emplace_back(*location, note.text);
    else
      diagnostic.message += '\n' + note.text;
  }
  return diagnostic;
}

protocol::CompletionItem translate(Completion completion) {
  using enum protocol::CompletionItemKind;
  constexpr protocol::CompletionItemKind kinds[] = {Field,    Variable,   Function, Class,
                                                    Function, EnumMember, Keyword};
  const auto rank = static_cast<int>(completion.kind);
  protocol::CompletionItem item(completion.label, kinds[rank], concat(rank, completion.label));
  item.detail = std::move(completion.detail);
  if (!completion.doc.empty())
    item.documentation = {protocol::MarkupKind::PlainText, std::move(completion.doc)};
  if (completion.kind == Completion::Kind::Parameter) item.insertText = completion.label + " = ";
  return item;
}

class Server {
public:
  Server(sema::LoadOptions options, protocol::MessageHandler& handler)
      : options_(std::move(options)),
        publish_(handler.outgoingNotification<protocol::PublishDiagnosticsParams>(
            "textDocument/publishDiagnostics")) {
    // A relative path would pass for one of the standard library.
    for (std::string& folder : options_.importPaths)
      if (llvm::SmallString<128> path(folder); !llvm::sys::fs::make_absolute(path)) folder = path.str();
    handler.method("initialize", this, &Server::initialize);
    handler.method("shutdown", this, &Server::shutDown);
    handler.notification("textDocument/didOpen", this, &Server::open);
    handler.notification("textDocument/didChange", this, &Server::change);
    handler.notification("textDocument/didClose", this, &Server::close);
    handler.method("textDocument/completion", this, &Server::completion);
    handler.method("textDocument/hover", this, &Server::hover);
    handler.method("textDocument/definition", this, &Server::definition);
    handler.method("textDocument/formatting", this, &Server::formatting);
  }

  bool wasShutDown() const { return wasShutDown_; }

private:
  struct OpenFile {
    protocol::URIForFile uri;
    int64_t version = 0;
    std::string text;
    std::unique_ptr<Document> document;
    /// Where its imports were looked for.
    std::vector<std::string> asked;
  };

  void initialize(const protocol::NoParams&, Callback<json::Value> reply) {
    reply(json::Object{
        {"serverInfo", json::Object{{"name", "graft"}}},
        {"capabilities",
         json::Object{{"textDocumentSync",
                       json::Object{{"openClose", true},
                                    {"change", static_cast<int>(protocol::TextDocumentSyncKind::Full)}}},
                      {"completionProvider", json::Object{{"triggerCharacters", json::Array{"(", ":"}}}},
                      {"hoverProvider", true},
                      {"definitionProvider", true},
                      {"documentFormattingProvider", true}}}});
  }

  void shutDown(const protocol::NoParams&, Callback<json::Value> reply) {
    wasShutDown_ = true;
    reply(nullptr);
  }

  void open(const protocol::DidOpenTextDocumentParams& params) {
    const protocol::TextDocumentItem& item = params.textDocument;
    files_[item.uri.file().str()] = {item.uri, item.version, item.text};
    checkAffectedBy(item.uri.file());
  }

  void change(const protocol::DidChangeTextDocumentParams& params) {
    const auto file = files_.find(params.textDocument.uri.file().str());
    if (file == files_.end() || params.contentChanges.empty()) return;
    file->second.version = params.textDocument.version;
    file->second.text = params.contentChanges.back().text;
    checkAffectedBy(file->first);
  }

  void close(const protocol::DidCloseTextDocumentParams& params) {
    const auto file = files_.extract(params.textDocument.uri.file().str());
    if (!file) return;
    publish_({file.mapped().uri, file.mapped().version});
    checkAffectedBy(file.key());
  }

  void checkAffectedBy(llvm::StringRef changed) {
    for (auto& [path, file] : files_)
      if (path == changed || llvm::is_contained(file.asked, changed)) check(path, file);
  }

  void check(const std::string& path, OpenFile& file) {
    file.asked.clear();
    file.document = std::make_unique<Document>(path, file.text, options_, [&](const std::string& imported) {
      llvm::SmallString<128> plain(imported);
      llvm::sys::path::remove_dots(plain, /*remove_dot_dot=*/true);
      const auto found = files_.find(file.asked.emplace_back(plain));
      return found == files_.end() ? std::nullopt : std::optional(found->second.text);
    });
    protocol::PublishDiagnosticsParams published(file.uri, file.version);
    for (const syntax::Message& message : file.document->messages())
      published.diagnostics.push_back(translate(message, *file.document));
    publish_(published);
  }

  Document* documentFor(const protocol::TextDocumentIdentifier& identifier) {
    const auto file = files_.find(identifier.uri.file().str());
    return file == files_.end() ? nullptr : file->second.document.get();
  }

  static uint32_t offsetIn(const Document& document, protocol::Position position) {
    return offsetOf(document.source(), {position.line, position.character});
  }

  std::optional<sema::Reference> referenceAt(const protocol::TextDocumentPositionParams& params) {
    Document* document = documentFor(params.textDocument);
    return document ? document->referenceAt(offsetIn(*document, params.position)) : std::nullopt;
  }

  void completion(const protocol::TextDocumentPositionParams& params, Callback<json::Value> reply) {
    protocol::CompletionList list;
    if (Document* document = documentFor(params.textDocument))
      for (Completion& found : complete(*document, offsetIn(*document, params.position)))
        list.items.push_back(translate(std::move(found)));
    reply(toJSON(list));
  }

  void hover(const protocol::TextDocumentPositionParams& params, Callback<json::Value> reply) {
    const std::optional<sema::Reference> reference = referenceAt(params);
    const std::string text = reference ? describe(*reference) : "";
    if (text.empty()) return reply(nullptr);
    protocol::Hover result(rangeOf(reference->use));
    result.contents.value = text;
    reply(toJSON(result));
  }

  void definition(const protocol::TextDocumentPositionParams& params, Callback<json::Value> reply) {
    const std::optional<sema::Reference> reference = referenceAt(params);
    const std::optional<protocol::Location> location =
        reference ? locationOf(reference->definition) : std::nullopt;
    reply(location ? toJSON(*location) : json::Value(nullptr));
  }

  /// Of the request, only the document counts, which is all that DocumentSymbolParams reads.
  void formatting(const protocol::DocumentSymbolParams& params, Callback<json::Value> reply) {
    const Document* document = documentFor(params.textDocument);
    syntax::Messages published;
    const std::optional<std::string> text =
        document ? format::formatted(document->source(), published) : std::nullopt;
    json::Array edits;
    if (text && *text != document->source().text()) {
      const SourceFile& source = document->source();
      edits.push_back(toJSON(
          protocol::TextEdit{rangeOf({&source, 0, static_cast<uint32_t>(source.text().size())}), *text}));
    }
    reply(std::move(edits));
  }

  sema::LoadOptions options_;
  protocol::OutgoingNotification<protocol::PublishDiagnosticsParams> publish_;
  std::map<std::string, OpenFile> files_;
  bool wasShutDown_ = false;
};

} // namespace

Status serve(const sema::LoadOptions& options) {
  protocol::JSONTransport transport(stdin, llvm::outs());
  protocol::MessageHandler handler(transport);
  Server server(options, handler);
  // The transport takes the end of its input for an error, even after `shutdown`.
  llvm::consumeError(transport.run(handler));
  return server.wasShutDown() ? Status() : failure("", "the editor left without a 'shutdown' request");
}

} // namespace graft::lsp
