/** One item in the status bar: indexing, ready, running without the transformer, or failed. */

import * as vscode from "vscode";
import type { Connection } from "./connection";
import type { Status } from "./protocol";

export function createStatusBar(connection: Connection): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("clonelens.status", vscode.StatusBarAlignment.Right);
  item.name = "clonelens";
  const show = (status: Status) => {
    [item.text, item.tooltip, item.command] = appearance(status);
    item.backgroundColor =
      status.state === "failed" ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
    item.show();
  };
  return vscode.Disposable.from(item, connection.onStatus(show));
}

function appearance({ state, message, notice }: Status): [text: string, tooltip: string, command: string] {
  switch (state) {
    case "stopped":
      return ["$(debug-stop) Clones", `${message} Click to start clonelens.`, "clonelens.restartServer"];
    case "installing":
      return ["$(sync~spin) Clones: setting up", "Installing the clonelens server", "clonelens.showOutput"];
    case "indexing":
      return ["$(sync~spin) Clones: indexing", message || "Reading the workspace", "clonelens.showOutput"];
    case "failed":
      return ["$(error) Clones", message, "clonelens.showOutput"];
    case "ready":
      return notice
        ? ["$(warning) Clones: no transformer", notice, "clonelens.families.focus"]
        : ["$(check) Clones", "clonelens is ready. Click to list the clones.", "clonelens.families.focus"];
  }
}
