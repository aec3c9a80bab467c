import { type Dispatcher, getGlobalDispatcher } from "undici";

const unhurried: Pick<Dispatcher, "dispatch"> = {
  dispatch: (request, handler) =>
    getGlobalDispatcher().dispatch({ ...request, headersTimeout: 0, bodyTimeout: 0 }, handler),
};

/** For a `fetch` that has a deadline of its own. Any other gives up after five minutes of silence. */
// The cast: `fetch` calls only `dispatch`.
export const UNHURRIED = unhurried as unknown as RequestInit["dispatcher"];
