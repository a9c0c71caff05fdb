/** For deepagents, whose tools for files then run in the cell too. */
import {
  BaseSandbox,
  type ExecuteResponse,
  type FileDownloadResponse,
  type FileOperationError,
  type FileUploadResponse,
} from "deepagents";

import type { Cell } from "./cell.js";
import { runForModel, type ToolOptions } from "./tools.js";

const FILE_ERRORS: Record<string, FileOperationError> = {
  ENOENT: "file_not_found",
  EACCES: "permission_denied",
  EPERM: "permission_denied",
  EROFS: "permission_denied",
  EISDIR: "is_directory",
  ENOTDIR: "invalid_path",
  ENAMETOOLONG: "invalid_path",
  ELOOP: "invalid_path",
};

function fileError(error: NodeJS.ErrnoException): FileOperationError {
  const known = FILE_ERRORS[error.code ?? ""];

  if (!known) throw error;
  return known;
}

export class CordonSandbox extends BaseSandbox {
  readonly id: string;

  constructor(
    private readonly cell: Cell,
    private readonly options: ToolOptions = {},
  ) {
    super();
    this.id = `cordon-${cell.id}`;
  }

  async execute(command: string): Promise<ExecuteResponse> {
    const { stdout, stderr, notes, exitCode, truncated } = await runForModel(this.cell, command, this.options);

    return { output: `${stdout}${stderr}${notes}`, exitCode, truncated };
  }

  async uploadFiles(files: [string, Uint8Array][]): Promise<FileUploadResponse[]> {
    const responses = [];

    for (const [path, data] of files) {
      responses.push({ path, error: await this.cell.writeFile(path, data).then(() => null, fileError) });
    }
    return responses;
  }

  async downloadFiles(paths: string[]): Promise<FileDownloadResponse[]> {
    const responses = [];

    for (const path of paths) {
      try {
        responses.push({ path, content: await this.cell.readFile(path), error: null });
      } catch (error) {
        responses.push({ path, content: null, error: fileError(error as NodeJS.ErrnoException) });
      }
    }
    return responses;
  }
}
