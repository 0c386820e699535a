// What wasm-bindgen's glue defines, from the exports of `src/app/web/`.
interface Session {
  poll(): string;
  sheet(room: string): string;
  content(room: string): string;
  describe(x: number, y: number): string;
  act(action: string): void;
  fragment(isPlain: boolean): string | undefined;
  attach(canvas: HTMLCanvasElement): Promise<void>;
  detach(): void;
  keep(): void;
}

declare const wasm_bindgen: {
  (options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
  openSession(fragment: string, host: Host, goesOn: boolean): Promise<Session>;
  zipFiles(paths: string[], contents: Uint8Array[]): Uint8Array<ArrayBuffer>;
  serve(request: string, post: (message: string, isUrgent: boolean, isLast: boolean) => void): Promise<void>;
};

// What `xtask/src/site.rs` puts before the page's scripts.
declare const BUILD: { stamp: string; megabytes: number; titles: Record<string, string> };

// The glue of `web/decoder/`, which the xtask wraps in a function.
declare function newDecoder(): {
  initSync(options: { module: BufferSource }): unknown;
  decodeTable(bytes: Uint8Array, sheet: string | undefined): unknown[];
  imageForm: unknown;
  decodeImage: unknown;
  resizeImages: unknown;
};
