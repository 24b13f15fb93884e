// Steps and their pictures, fetched when they come into view and kept in bounded caches.

import type { Channel } from "../channel";
import { debounce } from "../dom";
import type { RunState, StepSummary } from "../protocol";

const PAGE = 20;

class Recent<V> extends Map<string, V> {
  constructor(
    private most: number,
    private dispose: (value: V) => void = () => {},
  ) {
    super();
  }

  obtain(key: string, make: () => V): V {
    const value = this.get(key) ?? make();
    this.delete(key);
    this.set(key, value);
    if (this.size > this.most) this.drop(this.keys().next().value!);
    return value;
  }

  drop(key: string) {
    const value = this.get(key);
    if (this.delete(key)) this.dispose(value!);
  }
}

const revoke = (url: Promise<string | null>) => void url.then((u) => u && URL.revokeObjectURL(u));

export class Steps {
  count = 0;
  private revision = 0;
  private wanted: (() => Promise<void>)[] = [];
  private fetchWanted = debounce(() => this.wanted.splice(0).forEach((fetch) => void fetch()), 100);
  private latest: StepSummary[] = [];
  private pages = new Recent<Promise<StepSummary[]>>(50);
  private thumbnails = new Recent(200, revoke);
  private pictures = new Recent(16, revoke);

  constructor(private channel: Channel) {
    channel.signal.addEventListener("abort", () => this.forget(0));
  }

  /** Take a new state. Returns the first position at which anything may differ. */
  update(state: RunState): number {
    const changed = state.revision === this.revision ? this.count : Math.max(0, this.count - 1);
    if (changed < state.count) this.forget(changed);
    [this.count, this.revision, this.latest] = [state.count, state.revision, state.latest ?? []];
    return changed;
  }

  async summary(index: number): Promise<StepSummary | undefined> {
    const pushed = this.latest[index - (this.count - this.latest.length)];
    if (pushed) return pushed;
    const start = index - (index % PAGE);
    const fetch = () => this.channel.ask<StepSummary[]>("steps", { start, stop: start + PAGE });
    return (await this.pages.obtain(`${start + PAGE - 1}`, fetch))[index - start];
  }

  /** The address of a picture, or `null` if the step has none. */
  picture(index: number, which: string, small = false): Promise<string | null> {
    const fetch = () =>
      this.channel
        .ask<DataView<ArrayBuffer>>(small ? "thumbnail" : "picture", { index, which })
        .then(
          (bytes) => URL.createObjectURL(new Blob([bytes])),
          () => null,
        );
    return (small ? this.thumbnails : this.pictures).obtain(`${index} ${which}`, fetch);
  }

  /** It is fetched only if it stays on the page, so that scrolling past costs nothing. */
  thumbnail(index: number, which: string) {
    const image = Object.assign(new Image(), { alt: "", draggable: false });
    const fetch = async () => {
      const url = image.isConnected && (await this.picture(index, which, true));
      if (url) image.src = url;
    };
    this.wanted.push(fetch);
    this.fetchWanted();
    return image;
  }

  /** Each key starts with the last position that it covers. */
  private forget(from: number) {
    for (const cache of [this.pages, this.thumbnails, this.pictures]) {
      for (const key of [...cache.keys()]) if (parseInt(key) >= from) cache.drop(key);
    }
  }
}
