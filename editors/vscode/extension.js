const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const settings = workspace.getConfiguration("graft");
  const args = ["lsp", ...settings.get("importPaths").flatMap((folder) => ["-I", folder])];
  const documentSelector = [{ scheme: "file", language: "graft" }];
  client = new LanguageClient("graft", "Graft", { command: settings.get("path"), args }, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
