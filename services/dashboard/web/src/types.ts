// Generated from the API's own description, so the compiler catches a mismatch.
import type { components } from "./schema";

export type Api = components["schemas"];
export type Wdl = readonly [number, number, number];
