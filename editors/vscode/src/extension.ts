import { type ExtensionContext, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

export async function activate(context: ExtensionContext): Promise<void> {
  const command: string = workspace.getConfiguration("islec").get("path", "islec");
  const client = new LanguageClient(
    "islec",
    "ISLE",
    { command, args: ["lsp"] },
    { documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "isle" })) },
  );
  context.subscriptions.push(client);
  await client.start();
}
